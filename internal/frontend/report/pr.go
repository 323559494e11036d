package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/enforce"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

// PullRequest is what was found in a branch.
type PullRequest struct {
	*enforce.PullRequestResult
	// Reasons lets through answers, and the reasons that may quote one.
	Reasons bool
}

// Outlines lays out the decisions, each suite that the branch concerns, and last the whole.
func (p *PullRequest) Outlines() []*Outline {
	var outlines []*Outline
	if p.Decisions != nil && len(p.Decisions.GovernedBy)+len(p.Decisions.Findings) > 0 {
		outlines = append(outlines, DecisionOutline(p.Decisions))
	}
	var notRun []Item
	for _, s := range p.Suites {
		if s.Comparison == nil && s.Exit() == gate.Fine && s.Promotion == nil && !s.GivesUp {
			notRun = append(notRun, Item{Text: suiteTitle(p.Result, s) + ": " + s.Sentence, File: s.Path})
			continue
		}
		o := suiteOutline(p.Result, s, p.Reasons)
		if s.Promotion != nil {
			addPromotion(o, s.Promotion)
		}
		outlines = append(outlines, o)
	}
	return append(outlines, p.summary(notRun))
}

// addPromotion shows all that a promotion gives up, and what it changes. None of it gates.
func addPromotion(o *Outline, promotion *gate.Result) {
	givenUp := GivenUp(promotion)
	o.Sections = append(o.Sections, givenUp...)
	if promotion.Baseline == nil {
		return
	}
	for _, section := range Findings(promotion).Outline().Sections {
		title := strings.ToLower(section.Title)
		isShown := func(shown Section) bool { return strings.HasSuffix(shown.Title, ": "+title) }
		if !slices.ContainsFunc(givenUp, isShown) {
			o.Add("With the promotion: "+title, section.Tone, section.Items)
		}
	}
	o.Facts = append(o.Facts, Fact{"replaces", promotion.Baseline.Key()})
}

func (p *PullRequest) summary(notRun []Item) *Outline {
	o := &Outline{Title: "pull request", Exit: p.Exit(), Headline: p.Sentence(), Caveat: caveatOf(p.Suites...)}
	if n := countSuites(p.Suites); n.ungated > 0 && n.ungated == len(p.Suites) {
		o.Caveat = notChecked
	}
	addStoreFaults(o, p.Result)
	passing := slices.DeleteFunc(slices.Clone(p.Store), func(change verify.Change) bool { return change.Kind.Fault() })
	o.Add("Changes to the store", Neutral, itemsOf(passing, func(change verify.Change) Item {
		return Item{Text: change.Sentence + signedBy(&change), File: change.Path}
	}))
	o.Add("Elections", Neutral, itemsOf(p.Elections, func(e enforce.Election) Item {
		text := fmt.Sprintf("%s was elected into suite %s on %s", e.CaseID, e.Suite, e.ElectedOn)
		return Item{Text: text + e.ByWhom()}
	}))
	if len(notRun) > 0 {
		o.Sections = append(o.Sections, Section{Title: "Suites that were not run", Items: notRun, Skipped: true})
	}
	o.Add("Changed files that no suite watches", Neutral, Sentences(p.Unwatched...))
	o.Add("Notices", Neutral, Sentences(p.notices()...))
	base := strings.TrimPrefix(strings.TrimPrefix(p.BaseName, "refs/remotes/"), "refs/heads/")
	o.Facts = []Fact{
		{"head", ShortCommit(string(p.Head))},
		{"base", fmt.Sprintf("%s (%s)", ShortCommit(string(p.Base)), base)},
	}
	return o
}

func signers(change *verify.Change) (names []string) {
	for _, approval := range change.Approvals {
		signature := approval.Signature
		if signature.State == register.Valid && !slices.Contains(names, signature.Signer) {
			names = append(names, signature.Signer)
		}
	}
	return names
}

func signedBy(change *verify.Change) string {
	if names := signers(change); len(names) > 0 {
		return ", signed by " + words.Some(names)
	}
	return ""
}

func (p *PullRequest) notices() (notices []string) {
	if p.Dirty {
		notices = append(notices, "the working tree has changes that are not committed, and only HEAD was checked")
	}
	if p.DecisionsFault != nil {
		notices = append(notices, "the decision records could not be read: "+p.DecisionsFault.Error())
	}
	return notices
}

// suiteCounts sorts a branch's suites by what its headline says of them.
type suiteCounts struct {
	worse, behind, unpromoted, unjudged, unchecked, passed, elsewhere, skipped, ungated int
	// approvals counts the baselines that were changed, and retired the suites that nothing replaces.
	approvals, retired int
	// accepted says what each promotion gives up.
	accepted []string
}

func countSuites(suites []*enforce.Suite) (n suiteCounts) {
	for _, s := range suites {
		switch {
		case s.Exit() == gate.Worse:
			n.worse++
		case s.State == enforce.Behind:
			n.behind++
		case s.State == enforce.Unpromoted:
			n.unpromoted++
		case s.Exit() == gate.Unjudged:
			n.unjudged++
		case s.Unchecked:
			n.unchecked++
		case s.State == enforce.Compared && !s.GivesUp:
			n.passed++
		case s.State == enforce.NoSuiteFile:
			n.elsewhere++
		case s.State == enforce.Unaffected:
			n.skipped++
		case s.State == enforce.NoBaseline:
			n.ungated++
		}
		if s.Promotion != nil || s.State == enforce.Retired {
			n.approvals++
		}
		if s.GivesUp && s.Promotion != nil {
			n.accepted = append(n.accepted, "a promotion accepts that "+s.Promotion.Sentence())
		} else if s.GivesUp {
			n.retired++
		}
	}
	return n
}

// Sentence is the whole result in one line. It quotes none of the users' text.
func (p *PullRequest) Sentence() string {
	var clauses []string
	say := func(count int, noun, rest string) {
		if count > 0 {
			clauses = append(clauses, words.Count(count, noun)+rest)
		}
	}
	n := countSuites(p.Suites)
	say(n.worse, "suite", " got worse")
	say(n.behind, "suite", " behind the base")
	say(n.unpromoted, "suite", " with gains to promote")
	say(n.unjudged, "suite", " could not be judged")
	say(len(p.Store.Faults()), "unapproved change", " to the store")
	say(len(p.Private), "private file", " in git")
	say(len(p.Breaches), "elected case", " not kept as elected")
	say(len(p.Unconsolidated), "evidence unit", " not consolidated")
	clauses = append(clauses, n.accepted...)
	say(n.retired, "suite", " retired, and no longer gated")
	say(n.unchecked, "promotion", " not checked by a new run")
	say(n.passed, "suite", " passed")
	say(n.elsewhere, "suite", " with no file here not checked")
	say(n.approvals, "approved baseline change", " to review")
	say(len(p.Elections), "election", "")
	if p.Changed == 0 {
		clauses = append(clauses, "HEAD adds nothing to the base")
	}
	if len(clauses) == 0 {
		clauses = append(clauses, "nothing was run: the branch changes no input of a suite that has a baseline")
	} else {
		say(n.skipped, "suite", " with unchanged inputs not run")
	}
	say(n.ungated, "suite", " with no baseline not gated")
	say(len(p.Unwatched), "changed file", " that no suite watches")
	return strings.Join(clauses, "; ")
}
