package repo

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/go-git/go-git/v5/plumbing"
)

// ID is an object id in hex. The empty ID names no object.
type ID string

// oid is an object id as trees and the index hold it: raw bytes.
type oid string

func (id oid) hex() ID { return ID(hex.EncodeToString([]byte(id))) }

// hashKind is the length in bytes of a repository's object ids.
type hashKind int

const (
	sha1Kind   hashKind = sha1.Size
	sha256Kind hashKind = sha256.Size
)

func (k hashKind) new() hash.Hash {
	if k == sha256Kind {
		return sha256.New()
	}
	return sha1.New()
}

// start returns a hash that awaits the content of an object.
func (k hashKind) start(kind plumbing.ObjectType, size int64) hash.Hash {
	h := k.new()
	fmt.Fprintf(h, "%s %d\x00", kind, size)
	return h
}

func (k hashKind) sum(kind plumbing.ObjectType, data []byte) oid {
	h := k.start(kind, int64(len(data)))
	h.Write(data)
	return oid(h.Sum(nil))
}

func (k hashKind) parse(id ID) (oid, error) {
	raw, err := hex.DecodeString(string(id))
	if err != nil || len(raw) != int(k) {
		return "", fmt.Errorf("%q is not an object id", id)
	}
	return oid(raw), nil
}

// hash is a SHA-1 id in go-git's form.
func (id oid) hash() (h plumbing.Hash) {
	copy(h[:], id)
	return h
}

func oidOf(h plumbing.Hash) oid { return oid(h[:]) }
