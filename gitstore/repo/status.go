package repo

import "slices"

// Stamp returns HEAD, followed by "-dirty" exactly when `git status --porcelain`
// would print something. Before the first commit it is "".
func (r *Repo) Stamp() (string, error) {
	head, err := r.Head()
	if err != nil || head == "" {
		return "", err
	}
	dirty, err := r.isDirty(head)
	if err != nil {
		return "", err
	}
	if dirty {
		return string(head) + "-dirty", nil
	}
	return string(head), nil
}

// largeIndex is about 10,000 files, whose status git finds sooner, where it is installed.
var largeIndex uint32 = 1 << 20

func (r *Repo) askIfDirty(because string) (bool, error) {
	changes, err := r.ask(because, "--no-optional-locks", "status", "--porcelain")
	return changes != "", err
}

func (r *Repo) isDirty(head ID) (bool, error) {
	if stat, _ := lstat(r.indexPath); stat.size > largeIndex {
		if dirty, err := r.askIfDirty("a large index"); err == nil {
			return dirty, nil
		}
	}
	d, err := r.disk()
	if err != nil || d.index.hasFlag(stageBits|intentToAdd) {
		return true, err
	}
	if staged, err := d.index.trees().changesSince(head); err != nil || len(staged) > 0 {
		return true, err
	}
	found, err := d.scan(roots{""}, d.config.flag("status.showuntrackedfiles", true))
	if err != nil {
		return false, err
	}
	var touched []diskFile
	hasSubmodule := false
	for _, f := range found {
		e := f.entry
		switch {
		case e == nil:
			return true, nil
		case e.flags&assumeUnchanged != 0, d.isSkipped(f):
		case e.stat.mode == ModeSubmodule:
			isNotCloned := f.stat.mode == modeFolder && !exists(d.abs(f.path+"/.git"))
			hasSubmodule = hasSubmodule || !isNotCloned
		case f.absent, e.stat.mode != d.modeOf(f), e.stat.size != f.stat.size && e.stat.size != 0:
			return true, nil // git does not read such a file
		case !d.isUntouched(f):
			touched = append(touched, f)
		}
	}
	if hasSubmodule {
		return r.askIfDirty("a submodule")
	}
	ids, err := d.blobIDs(touched)
	if isAbsent(err) {
		return true, nil
	}
	return !slices.EqualFunc(touched, ids, func(f diskFile, id ID) bool { return f.entry.id == id }), err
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
