package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/enforce"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// HookOutlines lays out what a hook has to say, which is nothing for a change
// that concerns no suite. branch names what is pushed, and is empty for a commit.
func HookOutlines(result *enforce.Result, branch string) []*Outline {
	var outlines []*Outline
	for _, s := range result.Suites {
		quiet := s.State == enforce.Unaffected || s.State == enforce.NoSuiteFile && result.Store.Baseline(s.Layout).Kind == verify.Unchanged
		if quiet {
			continue
		}
		o := suiteOutline(result, s, true)
		if o.Exit == gate.Fine {
			o.Sections, o.Facts = nil, nil
		}
		outlines = append(outlines, o)
	}
	if result.StoreExit() != gate.Fine {
		o := &Outline{Title: "store", Exit: result.StoreExit(), Headline: words.Count(result.Faults(), "fault")}
		addStoreFaults(o, result)
		outlines = append(outlines, o)
	}
	// What blocks comes last, where the eye rests.
	slices.SortStableFunc(outlines, func(a, b *Outline) int { return int(a.Tone() - b.Tone()) })
	for _, o := range outlines {
		if branch != "" {
			o.Title += " on " + branch
		}
	}
	return outlines
}

// AdviseFromTop says where to type the advice of a hook or pr, unless the user
// is at the top of the working tree already. wayUp leads there.
func AdviseFromTop(outlines []*Outline, wayUp string) {
	for _, o := range slices.Backward(outlines) {
		if len(o.Advice) > 0 && wayUp != "." {
			o.Advice = append(slices.Clone(o.Advice), "these commands are for the top of the working tree: first type `cd "+words.ShellWord(wayUp)+"`")
			return
		}
	}
}

func comparisonOf(s *enforce.Suite, reasons bool) *Comparison {
	c, scope := Findings(s.Comparison), remedy.Scope{}
	if s.Flags != "" {
		scope.Suite = s.Path
	}
	c.ChangedInputs, c.Scope, c.Resumable, c.Reasons, c.Place = s.Changed, scope, s.Resumable, reasons, s.Place
	return c
}

func suiteOutline(result *enforce.Result, s *enforce.Suite, reasons bool) *Outline {
	o := &Outline{Exit: s.Exit(), Headline: s.Sentence, File: s.Path}
	if s.State == enforce.Compared {
		o = comparisonOf(s, reasons).Outline()
	} else {
		o.Add("Why", Blocking, Sentences(s.Details...))
		o.Add("Inputs that changed", Neutral, Sentences(s.Changed...))
	}
	if len(s.Advice) > 0 {
		o.Advice = s.Advice
	}
	o.Title = suiteTitle(result, s)
	return o
}

// suiteTitle is the suite's name, with its place when another has that name too.
func suiteTitle(result *enforce.Result, s *enforce.Suite) string {
	if slices.ContainsFunc(result.Suites, func(other *enforce.Suite) bool { return other != s && other.Suite == s.Suite }) {
		return s.Suite + " (" + cmp.Or(s.Path, s.Baseline()) + ")"
	}
	return s.Suite
}

// addStoreFaults adds what blocks a change whatever its suites score.
func addStoreFaults(o *Outline, result *enforce.Result) {
	faults := result.Store.Faults()
	o.Add("Not approved", Blocking, itemsOf(faults, func(change verify.Change) Item { return Item{Text: change.Sentence, File: change.Path} }))
	for _, fault := range faults {
		if fault.Remedy != "" && !slices.Contains(o.Advice, fault.Remedy) && len(o.Advice) < ItemsShown {
			o.Advice = append(o.Advice, fault.Remedy)
		}
	}
	o.Add("Private files in git", Blocking, itemsOf(result.Private, func(file string) Item {
		return Item{Text: file + " is private: it may hold answers or names, and a tracked run proves nothing", File: file}
	}))
	if len(result.Private) > 0 {
		o.Advice = append(o.Advice, "untrack each private file, as in `git rm --cached -- "+words.ShellWord(result.Private[0])+"`, and amend any commit that holds it")
	}
	o.Add("Private files in the pushed commits", Blocking, itemsOf(result.Buried, func(file enforce.Buried) Item {
		return Item{Text: fmt.Sprintf("commit %s holds %s, which may hold answers or names", ShortCommit(string(file.Commit)), file.Path)}
	}))
	if len(result.Buried) > 0 {
		o.Advice = append(o.Advice, "a later removal does not keep a file from being pushed: squash the commit that adds it with the one that removes it, or edit it out, with `git rebase -i`")
	}
	o.Add("Evidence that was not consolidated", Blocking, itemsOf(result.Unconsolidated, func(change evidence.Change) Item {
		return Item{Text: fmt.Sprintf("%s (%s)", change.File, change.Kind), File: change.File}
	}))
	if len(result.Unconsolidated) > 0 {
		o.Advice = append(o.Advice, "type "+result.Unconsolidated[0].Consolidate.String()+", and commit the manifest together with the units")
	}
	o.Add("Elected cases", Blocking, itemsOf(result.Breaches, func(b capture.Breach) Item { return Item{Text: b.String(), File: b.File, Line: b.Line} }))
}
