package repo

import (
	"errors"
	"fmt"
	"sync"
)

// errDirty ends a walk at the first difference.
var errDirty = errors.New("dirty")

// Stamp returns HEAD, followed by "-dirty" exactly when `git status --porcelain`
// would print something. Before the first commit it is "".
func (r *Repo) Stamp() (string, error) {
	head, err := r.Head()
	if err != nil || head == "" {
		return "", err
	}
	dirty, err := r.isDirty(head, true)
	if err != nil {
		return "", err
	}
	if dirty {
		return string(head) + "-dirty", nil
	}
	return string(head), nil
}

// isDirty counts untracked files when both the caller and the config want them.
func (r *Repo) isDirty(head ID, untracked bool) (bool, error) {
	d, err := r.disk()
	if err != nil {
		return false, err
	}
	untracked = untracked && d.config.flag("status.showuntrackedfiles", true)
	if d.index.hasFlag(stageBits | intentToAdd) {
		return true, nil
	}
	if staged, err := d.index.trees().changesSince(head); err != nil || len(staged) > 0 {
		return true, err
	}
	s := status{disk: d}
	if err := d.walk(roots{""}, untracked, s.check); err != nil {
		if errors.Is(err, errDirty) {
			err = nil
		}
		return true, err
	}
	ids, err := d.blobIDs(s.converted)
	if err != nil {
		return false, err
	}
	for i, f := range s.converted {
		if ids[i] != f.entry.id {
			return true, nil
		}
	}
	return s.anySubmoduleDirty(untracked)
}

// status compares the disk with the index, leaving the costly files for last.
type status struct {
	*disk
	mu                    sync.Mutex
	converted, submodules []diskFile
}

func (s *status) check(f diskFile) error {
	e := f.entry
	switch {
	case e == nil:
		return errDirty
	case e.flags&assumeUnchanged != 0, s.isSkipped(f):
		return nil
	case e.stat.mode == ModeSubmodule:
		return s.postpone(&s.submodules, f)
	case f.absent:
		return errDirty
	case s.isUntouched(f):
		return nil
	case e.stat.mode != s.modeOf(f), e.stat.size != f.stat.size && e.stat.size != 0:
		return errDirty // git does not read such a file
	}
	id, err := s.unconvertedID(f)
	switch {
	case isAbsent(err):
		return errDirty
	case err != nil:
		return err
	case id == "":
		return s.postpone(&s.converted, f)
	case id != e.id:
		return errDirty
	}
	return nil
}

func (s *status) postpone(list *[]diskFile, f diskFile) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, f)
	return nil
}

func (s *status) anySubmoduleDirty(untracked bool) (bool, error) {
	if len(s.submodules) == 0 {
		return false, nil
	}
	if s.hasSubmoduleIgnoreRules() {
		args := []string{"--no-optional-locks", "status", "--porcelain"}
		if !untracked {
			args = append(args, "--untracked-files=no")
		}
		out, err := s.repo.ask("rules for ignoring changes in submodules", args...)
		return out != "", err
	}
	for _, f := range s.submodules {
		if dirty, err := s.isSubmoduleDirty(f, untracked); dirty || err != nil {
			return true, err
		}
	}
	return false, nil
}

func (s *status) hasSubmoduleIgnoreRules() bool {
	text, err := s.ruleFile(".gitmodules")
	modules := config{}
	if err != nil || !modules.parse(text) {
		return true
	}
	return modules.has("submodule.", ".ignore") || s.config.has("submodule.", ".ignore") ||
		s.config.text("diff.ignoresubmodules") != ""
}

func (s *status) isSubmoduleDirty(f diskFile, untracked bool) (bool, error) {
	if f.absent || f.stat.mode != modeFolder {
		return true, nil
	}
	if !exists(s.abs(f.path + "/.git")) {
		return false, nil
	}
	sub, err := openAt(s.abs(f.path))
	if err != nil {
		const repair = "git submodule update --init --force"
		return false, fmt.Errorf("the submodule %s is damaged; run: %s %[1]s", f.path, repair)
	}
	defer sub.Close()
	head, err := sub.refValue("HEAD")
	if err != nil || head != "" && head != f.entry.id {
		return true, err
	}
	return sub.isDirty(head.hex(), untracked)
}

// Hindrances explains each of the files that `git add` or `git stash` will not
// bring into line with the index. quote makes files the arguments of a command.
func (r *Repo) Hindrances(files []string, quote func(...string) string) (sentences []string) {
	idx, err := r.index()
	if err != nil { // whoever listed the files has met it
		return nil
	}
	var assumed, skipped, intended, submodules []string
	for _, file := range files {
		e := entryAt(idx.entries, file)
		switch {
		case e == nil:
		case e.flags&assumeUnchanged != 0:
			assumed = append(assumed, file)
		case e.flags&skipWorktree != 0:
			skipped = append(skipped, file)
		case e.flags&intentToAdd != 0:
			intended = append(intended, file)
		case e.stat.mode == ModeSubmodule:
			submodules = append(submodules, file)
		}
	}
	explain := func(files []string, command, cause string) {
		if len(files) > 0 {
			sentences = append(sentences, cause+", type `git "+command+" "+quote(files...)+"`")
		}
	}
	explain(assumed, "update-index --no-assume-unchanged", "git was told to assume a file unchanged: to have it look")
	explain(skipped, "update-index --no-skip-worktree", "git was told to skip a file: to have it look")
	explain(intended, "reset --", "git cannot stash a file that is only intended to be added: before that")
	explain(submodules, "submodule update --init", "git neither stages nor stashes what changed inside a submodule: "+
		"commit, remove or ignore it there; to check out the recorded commit")
	return sentences
}
