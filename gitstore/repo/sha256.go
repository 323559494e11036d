package repo

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// go-git's ids have 20 bytes, so git reads the objects of a SHA-256 repository, and their ids are picked out here.

// textOf reads an object that git has put in memory, which cannot fail.
func textOf(found plumbing.EncodedObject) string {
	reader, _ := found.Reader()
	data, _ := io.ReadAll(reader)
	return string(data)
}

func decodeSHA256Tree(text string) (entries []treeEntry, err error) {
	for text != "" {
		var bits uint32
		head, rest, _ := strings.Cut(text, "\x00")
		mode, name, _ := strings.Cut(head, " ")
		if _, err := fmt.Sscanf(mode, "%o", &bits); err != nil || name == "" || len(rest) < sha256.Size {
			return nil, errDamagedObject
		}
		id := ID(hex.EncodeToString([]byte(rest[:sha256.Size])))
		entries, text = append(entries, newTreeEntry(name, id, canonicalMode(bits))), rest[sha256.Size:]
	}
	return entries, nil
}

// withoutLinks takes the tree and the parents out of a commit, so that go-git can decode the rest.
func withoutLinks(text string) (links []ID, _ plumbing.EncodedObject) {
	for strings.HasPrefix(text, "tree ") || strings.HasPrefix(text, "parent ") {
		line, after, _ := strings.Cut(text, "\n")
		_, id, _ := strings.Cut(line, " ")
		links, text = append(links, ID(id)), after
	}
	rest := &plumbing.MemoryObject{}
	rest.SetType(plumbing.CommitObject)
	fmt.Fprintf(rest, "tree %s\n%s", plumbing.ZeroHash, text)
	return links, rest
}
