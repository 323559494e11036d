package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/ledger"
)

// findElecting looks only in HEAD, since a book is never removed without a fault.
func (a *auditor) findElecting() (layouts []gitstore.Layout, err error) {
	_, err = a.head.Files(repo.Selection{Roots: a.folders, Keep: func(file string) bool {
		if layout, ok := ledger.ElectionsOf(file); ok && (a.only.Suite == "" || layout == a.only) {
			layouts = append(layouts, layout)
		}
		return false
	}})
	return layouts, err
}

// elections gives an entry for each suite into which the commit elects cases.
func (a *auditor) elections(commit *repo.Commit, proposal verify.Proposal) (entries []Entry) {
	for _, layout := range a.electing {
		change := verify.Change{Kind: verify.Elected, Layout: layout, Path: ledger.Elections(layout).Path}
		// An absent book has no blob.
		now, _ := proposal.New.Lookup(change.Path)
		if was, _ := proposal.Trusted[0].Lookup(change.Path); was.Blob == now.Blob {
			continue
		}
		added, err := capture.Added(layout, proposal.New, proposal.Trusted...)
		switch {
		case err != nil:
			change.Kind, change.Sentence = verify.Unverified, err.Error()
		case len(added) == 0:
			continue
		case a.shallow && len(commit.Parents) == 0:
			change.Kind, change.Sentence, added = verify.Unverified, "the clone lacks the history of "+change.Path, nil
		default:
			ids := make([]string, len(added))
			for i, election := range added {
				ids[i] = election.CaseID + election.ByWhom()
			}
			change.Sentence = fmt.Sprintf("elected into suite %s: %s", layout.Suite, strings.Join(ids, ", "))
		}
		entry := newEntry(commit, &change)
		entry.Elected = added
		if slices.ContainsFunc(added, ledger.Election.Imported) {
			entry.markImported()
		}
		entries = append(entries, entry)
	}
	return entries
}
