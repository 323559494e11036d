//go:build unix

package enforce

import (
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/gating/gate"
)

func TestAHookSpendsNothingAndAPullRequestRunsOnce(t *testing.T) {
	s := newScene(t)
	s.Write("good", "b a")
	s.expect(s.preCommit(), NoRun, gate.Unjudged, 0)
	s.Commit("reorder")
	s.expect(s.pr(), Compared, gate.Fine, 1)
	s.expect(s.pr(), Compared, gate.Fine, 0)
}

func TestAPromotionIsAClaim(t *testing.T) {
	s := newScene(t)
	s.Write("good", "a")
	s.runWith("a b")
	s.promoteNewest()
	s.expect(s.preCommit(), Compared, gate.Fine, 0)
	s.Commit("break b, and promote a run that hides it")

	if !s.expect(s.prWith(PullRequest{}), Compared, gate.Fine, 0).Unchecked {
		t.Error("the promoted run checked itself")
	}
	s.expect(s.pr(), Compared, gate.Worse, 1)
	s.expect(s.prWith(PullRequest{TrustPromotion: true}), Compared, gate.Worse, 0)

	s.forgetRuns()
	s.expect(s.prWith(PullRequest{}), NoRun, gate.Unjudged, 0)
	if !s.expect(s.prWith(PullRequest{Run: s.runner, TrustPromotion: true}), Compared, gate.Fine, 0).Unchecked {
		t.Error("a trusted promotion is not marked")
	}
	s.expect(s.pr(), Compared, gate.Worse, 1)
}

func TestATrustedPromotionVouchesOnlyForItsInputs(t *testing.T) {
	s := newScene(t)
	s.Write("good", "b a")
	s.promote()
	s.Write("good", "a")
	s.Commit("break b")
	s.expect(s.prWith(PullRequest{Run: s.runner, TrustPromotion: true}), Compared, gate.Worse, 1)
}

func TestGainsMustBePromoted(t *testing.T) {
	for name, c := range map[string]struct {
		good, cases, moreChecks string
		gains                   int
	}{
		"a fix":                        {"a b c", "a b c", "", 1},
		"a new case that passes":       {"a b d", "a b c d", "", 1},
		"a new case that fails":        {"a b", "a b c d", "", 0},
		"a new check that some passes": {"a b", "a b c", "[[assertions]]\ntype = 'contains'\nneedle = 'no'", 1},
		"a new check that all fail":    {"a b", "a b c", "[[assertions]]\ntype = 'contains'\nneedle = 'x'", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.Write("good", c.good)
			s.Write("suite.toml", suiteText+c.moreChecks)
			s.cases(c.cases)
			s.execute(s.project(), nil)
			s.expect(s.preCommit(), Compared, gate.Fine, 0)
			s.Commit("change")
			if c.gains == 0 {
				s.expect(s.pr(), Compared, gate.Fine, 0)
				return
			}
			if gains := s.expect(s.pr(), Unpromoted, gate.Unjudged, 0).Gains; len(gains) != c.gains {
				t.Errorf("%d gains", len(gains))
			}
			s.promote()
			if s.expect(s.pr(), Compared, gate.Fine, 1).GivesUp {
				t.Error("a gain gives something up")
			}
		})
	}
}

func TestWhatAnApprovalGivesUpIsMarked(t *testing.T) {
	s := newScene(t)
	s.Write("good", "a")
	s.runWith("a")
	s.promoteNewest()
	if !s.preCommit().GivesUp() {
		t.Error("the hook sees no loss")
	}
	s.Commit("accept")
	if !s.expect(s.pr(), Compared, gate.Fine, 1).GivesUp {
		t.Error("pr sees no loss")
	}
}

func TestBehindTheBase(t *testing.T) {
	write := func(file, text string) func(*scene) {
		return func(s *scene) { s.Write(file, text); s.Commit("edit") }
	}
	both := func(s *scene) { write("lib/base", "1")(s); write("lib/work", "1")(s) }
	for name, c := range map[string]struct {
		base, work func(*scene)
		state      State
	}{
		"an input":             {write("lib/base", "1"), write("lib/work", "1"), Behind},
		"a new case":           {func(s *scene) { s.cases("a b c d"); s.promote() }, write("lib/work", "1"), Behind},
		"only the baseline":    {(*scene).promote, write("lib/work", "1"), Behind},
		"no input":             {write("README", "1"), write("lib/work", "1"), Compared},
		"a cherry-picked edit": {write("lib/base", "1"), func(s *scene) { write("README", "2")(s); both(s) }, Compared},
		"a suite left alone":   {write("lib/base", "1"), write("README", "1"), Unaffected},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			c.work(s)
			s.Git("switch", "-q", "main")
			c.base(s)
			s.Git("switch", "-q", "work")
			s.forgetRuns()
			switch c.state {
			case Unaffected:
				s.expect(s.pr(), Unaffected, gate.Fine, 0)
				return
			case Behind:
				s.expect(s.pr(), Behind, gate.Unjudged, 0)
				s.Git("merge", "-q", "--no-edit", "main")
			}
			s.expect(s.pr(), Compared, gate.Fine, 1)
		})
	}
}

func TestEveryRunOfTheSameInputsCounts(t *testing.T) {
	// Each letter is a run that is worse or fine, oldest first.
	for runs, want := range map[string]gate.Exit{
		"wf": gate.Fine, "fw": gate.Worse, "wwf": gate.Worse, "wfwf": gate.Fine, "ffw": gate.Worse,
	} {
		t.Run(runs, func(t *testing.T) {
			s := newScene(t)
			s.Write("lib/edit", "1")
			for _, run := range runs {
				s.runWith(map[rune]string{'w': "a", 'f': "a b"}[run])
			}
			s.expect(s.preCommit(), Compared, want, 0)
			s.Commit("edit")
			if worse := s.expect(s.pr(), Compared, want, 0).WorseRuns; len(worse) != strings.Count(runs, "w") {
				t.Errorf("the worse runs are %v", worse)
			}
		})
	}
}

func TestPromotingALuckyRunHidesNothing(t *testing.T) {
	s := newScene(t)
	s.Write("lib/edit", "1")
	s.runWith("a")
	s.runWith("a")
	s.runWith("a b")
	s.promoteNewest()
	s.expect(s.preCommit(), Compared, gate.Worse, 0)
}

func TestOldRunsDoNotOutvoteAModelThatImproved(t *testing.T) {
	s := newScene(t)
	s.runWith("a b")
	s.runWith("a b")
	s.runWith("a b c")
	s.promoteNewest()
	s.expect(s.preCommit(), Compared, gate.Fine, 0)
}

func TestUnwatchedFilesAreListed(t *testing.T) {
	s := newScene(t)
	s.Write("lib/watched", "1")
	s.Write("other/unwatched", "1")
	s.promote()
	if got := s.pr().Unwatched; !slices.Equal(got, []string{"other/unwatched"}) {
		t.Errorf("got %v", got)
	}
}
