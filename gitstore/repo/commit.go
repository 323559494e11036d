package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// ErrNothingToCommit reports that HEAD already holds the files as they are.
var ErrNothingToCommit = errors.New("nothing to commit")

// CommitRequest describes a commit of working files.
type CommitRequest struct {
	// Paths are new, changed or deleted files.
	Paths   []string
	Message string
	// Author, unless nil, replaces git's identity as both author and committer.
	Author *Person
	// Stderr, unless nil, receives the output of the user's hooks.
	Stderr io.Writer
}

// CanCommit returns why Commit would refuse, so that a caller can ask before
// writing anything. author is as in CommitRequest, and the files need not exist yet.
func (r *Repo) CanCommit(author *Person, files ...string) error {
	_, _, err := r.authorAndCommitter(author)
	return cmp.Or(r.refuseUnsafe(), r.refuseUnfinishedWork(), r.refuseIgnored(files), err)
}

var unfinishedWork = []struct{ ref, command string }{
	{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
}

// Unfinished names the git command that is waiting for --continue, or gives "".
func (r *Repo) Unfinished() string {
	for _, work := range unfinishedWork {
		if id, err := r.refValue(work.ref); id != "" || err != nil && exists(under(r.gitDir, work.ref)) {
			return work.command
		}
	}
	return ""
}

func (r *Repo) refuseUnfinishedWork() error {
	if command := r.Unfinished(); command != "" {
		return fmt.Errorf("a %s is under way; finish it first with: git %[1]s --continue", command)
	}
	idx, err := r.index()
	if err != nil {
		return err
	}
	for i := range idx.entries {
		if e := &idx.entries[i]; e.isConflicted() {
			return conflictError(e.path)
		}
	}
	return nil
}

func (r *Repo) authorAndCommitter(given *Person) (author, committer Person, err error) {
	if given != nil {
		author = given.cleaned()
		if author.Name == "" {
			err = errors.New("the author of a commit needs a name")
		}
		return author, author, err
	}
	author, err = r.person("author")
	if err == nil {
		committer, err = r.person("committer")
	}
	return author, committer, err
}

// Commit commits the named working files and no others, as `git add` and
// `git commit --only` would. On failure the index is as it was.
func (r *Repo) Commit(ctx context.Context, req CommitRequest) (ID, error) {
	req.Message = cleanMessage(req.Message)
	if req.Message == "" || strings.Contains(req.Message, "\x00") {
		return "", errors.New("a commit needs a message, without NUL characters")
	}
	if err := cmp.Or(ctx.Err(), r.refuseUnsafe()); err != nil {
		return "", err
	}
	unlock, err := lock(ctx, r.indexPath)
	if err != nil {
		return "", err
	}
	defer unlock()
	// A `git commit` that is past its own use of the lock can still move HEAD.
	var id ID
	var plan *commitPlan
	err = retryWhileBusy(ctx, func() (err error) {
		plan, err = r.planCommit(req)
		if err == nil {
			id, err = plan.execute(ctx)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	// `git commit` reads the index, checks every file, and only then takes the
	// lock. One that has read the old index must find the lock still held, or
	// it would write that index back and the next commit would undo this one.
	time.Sleep(25*time.Millisecond + time.Duration(len(plan.index.entries))*4*time.Microsecond)
	return id, nil
}

// cleanMessage applies git's whitespace clean-up.
func cleanMessage(message string) string {
	var out strings.Builder
	gap := false
	for line := range strings.Lines(message) {
		line = strings.TrimRight(line, " \t\r\n")
		if line == "" {
			gap = out.Len() > 0
			continue
		}
		if gap {
			out.WriteByte('\n')
		}
		out.WriteString(line + "\n")
		gap = false
	}
	return out.String()
}

// commitPlan is one attempt at a commit, made while the index is locked.
type commitPlan struct {
	*disk
	CommitRequest
	author, committer Person
	head              ID
	found             []diskFile
	files             []File   // what found will be in the commit
	deleted           []string // in HEAD or the index, and no longer on disk
}

func (r *Repo) planCommit(req CommitRequest) (p *commitPlan, err error) {
	p = &commitPlan{CommitRequest: req}
	if err := r.refuseUnfinishedWork(); err != nil {
		return nil, err
	}
	p.author, p.committer, err = r.authorAndCommitter(req.Author)
	if err != nil {
		return nil, err
	}
	p.head, err = r.Head()
	if err != nil {
		return nil, err
	}
	p.disk, err = r.disk()
	if err != nil {
		return nil, err
	}
	roots, err := cleanRoots(req.Paths)
	if err != nil {
		return nil, err
	}
	p.found, err = p.collect(roots, Selection{})
	if err != nil {
		return nil, err
	}
	p.files, err = p.describe(p.found)
	if err != nil {
		return nil, err
	}
	committed, err := r.At(p.head).Files(Selection{Roots: req.Paths})
	if err != nil {
		return nil, err
	}
	if err := p.findDeleted(roots, committed); err != nil {
		return nil, err
	}
	if slices.Equal(committed, p.files) {
		return nil, ErrNothingToCommit
	}
	return p, nil
}

// findDeleted also refuses a path that cannot be committed.
func (p *commitPlan) findDeleted(named roots, committed []File) error {
	known := map[string]bool{}
	for i, f := range p.files {
		if found := p.found[i]; p.isSkipped(found) && found.entry.id != f.Blob {
			return fmt.Errorf("git was told to skip %s; run: git update-index --no-skip-worktree %[1]s", f.Path)
		}
		if f.Mode == ModeSubmodule {
			return fmt.Errorf("%s is a repository of its own; commit it with git", f.Path)
		}
		known[f.Path] = true
	}
	for _, e := range p.index.entries {
		if named.cover(e.path) {
			committed = append(committed, File{Path: e.path})
		}
	}
	for _, f := range committed {
		if known[f.Path] {
			continue
		}
		stat, err := lstat(p.abs(f.Path))
		if err == nil && stat.mode != modeFolder && entryAt(p.index.entries, f.Path) == nil {
			return ignoredError(f.Path)
		}
		known[f.Path], p.deleted = true, append(p.deleted, f.Path)
	}
	paths := p.paths()
	for _, root := range named {
		if known[root] || slices.ContainsFunc(paths, roots{root}.cover) {
			continue
		}
		at, err := snapshot{p.top, func() (source, error) { return p.disk, nil }}.resolve(root)
		switch {
		case err != nil:
			return err
		case at.path != root:
			return fmt.Errorf("%s lies beyond a symlink; commit %s instead", root, at.path)
		case !at.isFolder():
			return ignoredError(root)
		}
	}
	return nil
}

func (p *commitPlan) paths() []string {
	paths := slices.Clone(p.deleted)
	for _, f := range p.files {
		paths = append(paths, f.Path)
	}
	return paths
}

func (p *commitPlan) execute(ctx context.Context) (ID, error) {
	because, err := p.needsGit()
	if err != nil {
		return "", err
	}
	if because != "" {
		return p.commitWithGit(ctx, because)
	}
	return p.commitNatively(ctx)
}

// needsGit names what only git can do in this commit, if anything.
func (p *commitPlan) needsGit() (string, error) {
	switch {
	case p.repo.format.foreign != "":
		return p.repo.format.foreign, nil
	case p.index.foreign:
		return "a split or sparse index", nil
	case p.index.hasFlag(assumeUnchanged): // go-git would erase the flag
		return "assume-unchanged files", nil
	case p.config.flag("commit.gpgsign", false):
		return "commit signing", nil
	case p.config.flag("core.sharedrepository", false):
		return "core.sharedRepository", nil
	case p.config.text("i18n.commitencoding") != "":
		return "i18n.commitEncoding", nil
	case p.config.has("hook.", ".event"):
		return "hooks set in its config", nil
	}
	dir, err := p.repo.HooksDir()
	if err != nil {
		return "", err
	}
	hooks := []string{
		"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "reference-transaction", "post-index-change",
	}
	for _, hook := range hooks {
		if info, err := os.Stat(under(dir, hook)); err == nil && (info.Mode()&0o111 != 0 || !hasExecutableBit) {
			return "a " + hook + " hook", nil
		}
	}
	for _, f := range p.found {
		f.entry = nil // look at its content, whatever the stat data says
		if f.absent {
			continue
		}
		if id, err := p.unconvertedID(f); err != nil || id == "" {
			return conversionOn(f.path), err
		}
	}
	return "", nil
}
