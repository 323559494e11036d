package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/enforce"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/gating/pullrequest"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

// PullRequest is the judgement of a branch.
type PullRequest struct {
	*pullrequest.Result
	// Reasons lets through the reasons that may quote an answer.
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
		if s.State != enforce.Compared && s.Exit() == gate.Fine && s.Promotion == nil {
			notRun = append(notRun, Item{Text: suiteTitle(p.Result.Result, s) + ": " + s.Sentence, File: s.Path})
			continue
		}
		o := suiteOutline(p.Result.Result, s, p.Reasons)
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
		o.Headline += "; this is its first baseline"
		return
	}
	for _, section := range Findings(promotion).Outline().Sections {
		title := strings.ToLower(section.Title)
		if !slices.ContainsFunc(givenUp, func(shown Section) bool { return strings.HasSuffix(shown.Title, ": "+title) }) {
			o.Add("With the promotion: "+title, section.Tone, section.Items)
		}
	}
	o.Headline += " against the baseline that this branch approves; against the base's, " + promotion.Sentence()
	o.Facts = append(o.Facts, Fact{"replaces", promotion.Baseline.Key()})
}

func (p *PullRequest) summary(notRun []Item) *Outline {
	o := &Outline{Title: "pull request", Exit: p.Exit(), Headline: p.Sentence()}
	addStoreFaults(o, p.Result.Result)
	passing := slices.DeleteFunc(slices.Clone(p.Store), func(change verify.Change) bool { return change.Kind.Fault() })
	o.Add("Changes to the store", Neutral, itemsOf(passing, func(change verify.Change) Item {
		return Item{Text: change.Sentence + signedBy(&change), File: change.Path}
	}))
	o.Add("Elections", Neutral, itemsOf(p.Elections, func(e enforce.Election) Item {
		return Item{Text: fmt.Sprintf("%s was elected into suite %s on %s%s", e.CaseID, e.Suite, e.ElectedOn, e.ByWhom())}
	}))
	if len(notRun) > 0 {
		o.Sections = append(o.Sections, Section{Title: "Suites that were not run", Items: notRun, Skipped: true})
	}
	o.Add("Notices", Neutral, Sentences(p.notices()...))
	base := strings.TrimPrefix(strings.TrimPrefix(p.BaseName, "refs/remotes/"), "refs/heads/")
	o.Facts = []Fact{{"head", ShortCommit(string(p.Head))}, {"base", fmt.Sprintf("%s (%s)", ShortCommit(string(p.Base)), base)}}
	return o
}

func signers(change *verify.Change) (names []string) {
	for _, approval := range change.Approvals {
		if signature := approval.Signature; signature.State == register.Valid && !slices.Contains(names, signature.Signer) {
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
		notices = append(notices, "the working tree has changes that are not committed, and only HEAD was judged")
	}
	if p.DecisionsFault != nil {
		notices = append(notices, "the decision records could not be read: "+p.DecisionsFault.Error())
	}
	return notices
}

// Sentence is the whole result in one line. It quotes none of the users' text.
func (p *PullRequest) Sentence() string {
	exits, approvals, skipped, elsewhere := map[gate.Exit]int{}, 0, 0, 0
	for _, s := range p.Suites {
		if s.State == enforce.Compared || s.Exit() != gate.Fine {
			exits[s.Exit()]++
		}
		if s.Promotion != nil || s.State == enforce.Retired {
			approvals++
		}
		if s.State == enforce.Unaffected {
			skipped++
		}
		if s.State == enforce.NoSuiteFile {
			elsewhere++
		}
	}
	var clauses []string
	say := func(n int, noun, rest string) {
		if n > 0 {
			clauses = append(clauses, words.Count(n, noun)+rest)
		}
	}
	say(exits[gate.Worse], "suite", " got worse")
	say(exits[gate.Unjudged], "suite", " could not be judged")
	say(len(p.Store.Faults()), "unapproved change", " to the store")
	say(len(p.Private), "private file", " in git")
	say(len(p.Breaches), "elected case", " not kept as elected")
	say(len(p.Unconsolidated), "evidence unit", " not consolidated")
	say(exits[gate.Fine], "suite", " passed")
	say(elsewhere, "suite", " with no file here not judged")
	say(approvals, "approved baseline change", " to review")
	say(len(p.Elections), "election", "")
	if p.Changed == 0 {
		clauses = append(clauses, "HEAD adds nothing to the base")
	}
	if len(clauses) == 0 {
		return "nothing was run or judged: the branch changes no input of a suite that has a baseline"
	}
	say(skipped, "suite", " with unchanged inputs not run")
	return strings.Join(clauses, "; ")
}
