// Package review is the work of a person at the review page: reading flagged
// answers, correcting them, electing the corrections and approving a run.
package review

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/owner/names"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/ledger"
)

// Review is one visit at the review page. It owns the name table until
// Close, takes up the last visit's drafts, and is not safe for concurrent use.
type Review struct {
	Party ledger.Party
	// Name is who elects and approves. It is empty until they have said.
	Name string

	project *project.Project
	table   *names.Table
	drafts  map[string]*Correction
}

// Open refuses at once what would keep a person from electing later.
func Open(p *project.Project, party ledger.Party) (_ *Review, err error) {
	if !party.Valid() {
		return nil, errors.New("say whose person will elect: add --party owner or --party maintainer")
	}
	if _, err := p.Tree(); err != nil {
		return nil, err
	}
	r := &Review{Party: party, project: p}
	if _, _, err := r.Flags(); err != nil {
		return nil, err
	}
	if _, err := names.Read(p.Store); err != nil {
		return nil, err
	}
	r.table, err = names.Own(p.Store)
	if err != nil {
		return nil, err
	}
	r.drafts, err = readDrafts(p.Store)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close gives up the name table.
func (r *Review) Close() error { return r.table.Close() }

// Scope is what a suggested command must repeat to reach the suite.
func (r *Review) Scope() remedy.Scope { return r.project.Scope() }

// Place names the suite.
func (r *Review) Place() string { return r.project.Store.Tenant + " / " + r.project.Store.Suite }

// Suite reads the suite as it is now.
func (r *Review) Suite() (*suite.Suite, error) {
	tree, err := project.Load(r.project.Files, r.project.Store.Root, r.project.SuitePath)
	if err != nil {
		return nil, err
	}
	s := tree.Suite
	if s.Capture == nil || s.Capture.Flags == "" {
		return nil, fmt.Errorf(`%s names no flagged answers: `+
			`set flags, cases_file and repository = "private" under [capture]`, s.Path)
	}
	return s, capture.MayElect(s)
}

// Flags reads the suite and its flagged answers as they are now.
func (r *Review) Flags() (s *suite.Suite, flags *Flags, err error) {
	s, err = r.Suite()
	if err != nil {
		return nil, nil, err
	}
	file, err := os.Open(r.project.OnDisk(s.Capture.Flags))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the log %s: %w", s.Capture.Flags, err)
	}
	defer file.Close()
	flags, err = ReadFlags(s, s.Capture.Flags, file)
	return s, flags, err
}

// Flag finds a flagged answer by its key. One with a draft is found even when the file has moved on.
func (r *Review) Flag(key string) (*suite.Suite, *Flag, error) {
	if draft := r.drafts[key]; draft != nil {
		s, err := r.Suite()
		return s, draft.Flag, err
	}
	s, flags, err := r.Flags()
	if err != nil {
		return nil, nil, err
	}
	if i := slices.IndexFunc(flags.Open, func(f *Flag) bool { return f.Key == key }); i >= 0 {
		return s, flags.Open[i], nil
	}
	return nil, nil, errors.New("this answer is no longer offered: it is a case already, or it left " + s.Capture.Flags)
}

// Elect files the drafts of exactly these flags as recalled cases, or none.
func (r *Review) Elect(keys []string) (drafts []capture.Draft, err error) {
	switch {
	case r.Name == "":
		return nil, errors.New("an election says who made it: give your name first")
	case len(keys) == 0:
		return nil, errors.New("no draft is ticked: tick each one that should become a case")
	}
	s, err := r.Suite()
	if err != nil {
		return nil, err
	}
	ticked := map[string]*Correction{}
	for _, key := range keys {
		ticked[key] = r.drafts[key]
		if ticked[key] == nil {
			return nil, errors.New("a ticked draft is gone, since it was elected or discarded meanwhile: " +
				"tick the others again")
		}
	}
	for _, written := range oldestFirst(ticked) {
		draft, err := written.draft(s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", written.SourceID, err)
		}
		draft.ID = randomID()
		drafts = append(drafts, draft)
	}
	left := r.without(keys...)
	if err := r.file(drafts, left, time.Now()); err != nil {
		return nil, err
	}
	r.drafts = left
	return drafts, nil
}

// randomID is not the hash of the input, which whoever guessed the input could confirm.
func randomID() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	return ledger.CasePrefix + hex.EncodeToString(random[:])
}

// file changes the case file, the name table, the book and the drafts that are left together.
func (r *Review) file(drafts []capture.Draft, left map[string]*Correction, now time.Time) error {
	return r.table.Update(func(rows *names.Rows) error {
		approver := ledger.Approver{Party: r.Party, Token: rows.Mint(names.Approver, r.Name)}
		for i := range drafts {
			rows.Elect(drafts[i].ID)
		}
		edits := append(rows.Edits(), draftsEdit(r.project.Store.Layout, left))
		_, err := capture.FileLocked(r.project, drafts, now, approver, edits...)
		return err
	})
}
