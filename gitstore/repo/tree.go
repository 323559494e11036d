package repo

import (
	"cmp"
	"errors"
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

type treeEntry struct {
	name string
	id   oid // "" for a file of the index that has a merge conflict
	mode Mode
}

var errDamagedTree = errors.New("a git tree is damaged; run: git fsck")

// rawTree reads a tree. Both "" and the id of the empty tree, which need not be stored, hold nothing.
func (r *Repo) rawTree(id oid) (rawObject, error) {
	if id == "" || id == r.format.emptyTree {
		return rawObject{kind: plumbing.TreeObject}, nil
	}
	return r.objects.read(id, plumbing.TreeObject)
}

func (r *Repo) tree(id oid) (entries []treeEntry, err error) {
	raw, err := r.rawTree(id)
	if err != nil {
		return nil, err
	}
	if r.format.hash == sha256Kind {
		return scanTree(nil, raw.data, sha256Kind)
	}
	var tree object.Tree
	if tree.Decode(raw.encoded()) != nil {
		return nil, errDamagedTree
	}
	for _, e := range tree.Entries {
		entries = append(entries, treeEntry{e.Name, oidOf(e.Hash), Mode(e.Mode)})
	}
	return entries, nil
}

// scanTree appends a tree's entries where go-git's decoder will not do: its ids
// have 20 bytes, and it is too slow for every tree of a long history.
func scanTree(entries []treeEntry, data []byte, kind hashKind) ([]treeEntry, error) {
	for text := string(data); text != ""; {
		var bits uint32
		space, end := strings.IndexByte(text, ' '), strings.IndexByte(text, 0)
		if space <= 0 || end <= space+1 || len(text) <= end+int(kind) {
			return nil, errDamagedTree
		}
		for _, digit := range []byte(text[:space]) {
			bits = bits<<3 | uint32(digit&7)
		}
		entries = append(entries, treeEntry{text[space+1 : end], oid(text[end+1:][:kind]), canonicalMode(bits)})
		text = text[end+1:][kind:]
	}
	return entries, nil
}

// compareEntries orders as git does: a folder sorts as if its name ended in a slash.
func compareEntries(a, b treeEntry) int {
	n := min(len(a.name), len(b.name))
	next := func(e treeEntry) byte {
		if len(e.name) > n {
			return e.name[n]
		}
		if e.mode == modeFolder {
			return '/'
		}
		return 0
	}
	return cmp.Or(strings.Compare(a.name[:n], b.name[:n]), cmp.Compare(next(a), next(b)))
}

// findEntry returns the zero entry when there is none of that name.
func findEntry(entries []treeEntry, name string) treeEntry {
	for _, mode := range []Mode{ModeRegular, modeFolder} {
		if i, ok := slices.BinarySearchFunc(entries, treeEntry{name: name, mode: mode}, compareEntries); ok {
			return entries[i]
		}
	}
	return treeEntry{}
}
