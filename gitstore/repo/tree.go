package repo

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Mode is the kind of a file, as git records it.
type Mode uint32

// The modes that a File can have.
const (
	ModeRegular    = Mode(filemode.Regular)
	ModeExecutable = Mode(filemode.Executable)
	ModeSymlink    = Mode(filemode.Symlink)
	ModeSubmodule  = Mode(filemode.Submodule)

	modeFolder = Mode(filemode.Dir)
	modeOther  = Mode(filemode.Empty) // a socket, a pipe or a device
)

func (m Mode) isRegular() bool { return m == ModeRegular || m == ModeExecutable }

// IsLink reports a symlink or a submodule: one file to git, and perhaps a folder to a program.
func (m Mode) IsLink() bool { return m == ModeSymlink || m == ModeSubmodule }

// canonicalMode reduces a Unix mode to those that git tells apart.
func canonicalMode(bits uint32) Mode {
	const kindBits, ownerExecutes = 0o170000, 0o100
	kind := Mode(bits & kindBits)
	switch kind {
	case ModeRegular & kindBits:
		if bits&ownerExecutes != 0 {
			return ModeExecutable
		}
		return ModeRegular
	case modeFolder, ModeSymlink, ModeSubmodule:
		return kind
	}
	return modeOther
}

// treeEntry is a file, or a folder, whose name ends in a slash so that names sort as git sorts them.
type treeEntry struct {
	name string
	id   ID // "" for a file of the index that has a merge conflict
	mode Mode
}

func newTreeEntry(name string, id ID, mode Mode) treeEntry {
	if mode == modeFolder {
		name += "/"
	}
	return treeEntry{name, id, mode}
}

func (e treeEntry) bareName() string { return strings.TrimSuffix(e.name, "/") }

// tree reads a tree. Both "" and the id of the empty tree, which need not be stored, hold nothing.
func (r *Repo) tree(id ID) (entries []treeEntry, err error) {
	if id == "" || id == emptyTree {
		return nil, nil
	}
	err = r.objects.use(id, plumbing.TreeObject, func(found plumbing.EncodedObject) error {
		if r.format.hash == sha256Kind {
			entries, err = decodeSHA256Tree(textOf(found))
			return err
		}
		var tree object.Tree
		err := tree.Decode(found)
		entries = make([]treeEntry, len(tree.Entries))
		for i, e := range tree.Entries {
			entries[i] = newTreeEntry(e.Name, idOf(e.Hash), Mode(e.Mode))
		}
		return err
	})
	return entries, err
}

const emptyTree ID = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

func (r *Repo) saveTree(entries []treeEntry) (ID, error) {
	var tree object.Tree
	for _, e := range entries {
		entry := object.TreeEntry{Name: e.bareName(), Mode: filemode.FileMode(e.mode), Hash: e.id.hash()}
		tree.Entries = append(tree.Entries, entry)
	}
	return r.objects.save(tree.Encode)
}

// findEntry returns the zero entry when there is no file or folder of that name.
func findEntry(entries []treeEntry, name string) treeEntry {
	compare := func(e treeEntry, name string) int { return strings.Compare(e.name, name) }
	for _, name := range []string{name, name + "/"} {
		if i, ok := slices.BinarySearchFunc(entries, name, compare); ok {
			return entries[i]
		}
	}
	return treeEntry{}
}
