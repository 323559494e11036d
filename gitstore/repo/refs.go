package repo

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

const (
	maxSymbolicRefs   = 5
	mergeHeadVariable = "GITHEAD_"
)

// Head returns the current commit, or "" before the first one.
func (r *Repo) Head() (ID, error) { return r.refValue("HEAD") }

// Branch returns the current branch, or "" when HEAD is detached.
func (r *Repo) Branch() (name string, err error) {
	if r.format.foreign != "" {
		return r.ask(r.format.foreign, "branch", "--show-current")
	}
	name, _, err = r.followRef("HEAD")
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		return branch, err
	}
	return "", err
}

// RemoteTips returns the commits of a remote's branches, as it last had them.
func (r *Repo) RemoteTips(remote string) (tips []ID, err error) {
	folder := "refs/remotes/" + remote + "/"
	if r.format.foreign != "" {
		out, err := r.ask(r.format.foreign, "for-each-ref", "--format=%(objectname)", folder)
		for id := range strings.FieldsSeq(out) {
			tips = append(tips, ID(id))
		}
		return tips, err
	}
	refs, err := dotgit.New(osfs.New(r.commonDir)).Refs()
	for _, ref := range refs {
		if ref.Type() == plumbing.HashReference && strings.HasPrefix(ref.Name().String(), folder) {
			tips = append(tips, idOf(ref.Hash()))
		}
	}
	return tips, err
}

// MergeHeads returns the commits being merged into HEAD, if a merge is under way.
func (r *Repo) MergeHeads() ([]ID, error) {
	text, err := readOptional(under(r.gitDir, "MERGE_HEAD"))
	names := strings.Fields(text)
	if len(names) == 0 {
		names = headsFromVariables()
	}
	var heads []ID
	for _, field := range names {
		id, err := r.Resolve(field)
		if err != nil {
			return nil, fmt.Errorf("MERGE_HEAD: %w", err)
		}
		heads = append(heads, id)
	}
	return heads, err
}

// headsFromVariables serves the pre-merge-commit hook: git runs it before it
// writes MERGE_HEAD, but has named each commit in a variable by then.
func headsFromVariables() (names []string) {
	for _, entry := range os.Environ() {
		if rest, ok := strings.CutPrefix(entry, mergeHeadVariable); ok {
			id, _, _ := strings.Cut(rest, "=")
			names = append(names, id)
		}
	}
	return names
}

// refValue returns the object that a ref leads to, or "" when there is none.
func (r *Repo) refValue(name string) (ID, error) {
	if r.format.foreign != "" {
		return r.revParse(r.format.foreign, name)
	}
	_, id, err := r.followRef(name)
	return id, err
}

func (r *Repo) revParse(because, rev string) (ID, error) {
	out, err := r.ask(because, "rev-parse", "-q", "--verify", rev)
	if exitedWith(err, 1) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return r.format.hash.parse(out)
}

// refDir is the git folder in which a ref and its log are kept.
func (r *Repo) refDir(name string) string {
	perWorktree := roots{"refs/bisect", "refs/rewritten", "refs/worktree"}
	if !strings.HasPrefix(name, "refs/") || perWorktree.cover(name) {
		return r.gitDir
	}
	return r.commonDir
}

// followRef follows symbolic refs and returns the last name with its value.
func (r *Repo) followRef(name string) (string, ID, error) {
	for range maxSymbolicRefs {
		text, err := r.refText(name)
		if err != nil || text == "" {
			return name, "", err
		}
		target, symbolic := strings.CutPrefix(text, "ref:")
		if !symbolic {
			id, err := r.format.hash.parse(strings.Fields(text)[0])
			if err != nil {
				err = fmt.Errorf("the ref %s is damaged: %w", name, err)
			}
			return name, id, err
		}
		target = strings.TrimSpace(target)
		if plumbing.ReferenceName(target).Validate() != nil {
			return name, "", fmt.Errorf("the ref %s is damaged: it points at %q", name, target)
		}
		name = target
	}
	return name, "", fmt.Errorf("the ref %s points at itself", name)
}

// refText reads the loose ref itself, since go-git takes a damaged one for a missing one.
func (r *Repo) refText(name string) (string, error) {
	path := under(r.refDir(name), name)
	if stat, err := lstat(path); err == nil && stat.mode != modeFolder {
		text, err := readOptional(path)
		text = strings.TrimSpace(text)
		if text != "" || err != nil {
			return text, err
		}
		if exists(path) && name != "FETCH_HEAD" {
			return "", fmt.Errorf("the ref %s is damaged: %s is empty", name, path)
		}
	}
	if !strings.HasPrefix(name, "refs/") {
		return "", nil
	}
	ref, err := dotgit.New(osfs.New(r.commonDir)).Ref(plumbing.ReferenceName(name))
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("the ref %s: %w", name, err)
	}
	return ref.Strings()[1], nil
}
