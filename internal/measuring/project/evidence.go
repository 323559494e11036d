package project

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/digline/digline-go/internal/measuring/check"
)

// ReadsEvidence reports whether one of the suite's judges does.
func (t *Tree) ReadsEvidence() bool { return t.readsEvidence }

// loadEvidence makes the manifest an input. The units are not: it holds their
// hashes, and what it does not hold no judge reads.
func (t *Tree) loadEvidence() error {
	reads := func(rule *check.Rule) bool { return rule.Evidence != nil }
	t.readsEvidence = slices.ContainsFunc(t.Suite.AllRules(), reads)
	if !t.readsEvidence {
		return nil
	}
	manifest := t.Layout.Evidence()
	found, err := t.Files.Lookup(manifest)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		t.named = append(t.named, manifest) // its arrival changes the inputs
	case err != nil:
		return err
	default:
		t.loaded[manifest] = found
	}
	return nil
}
