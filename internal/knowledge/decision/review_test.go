package decision

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/testkit/gittest"
)

func TestWhatTheJudgeIsShown(t *testing.T) {
	r := gittest.New(t)
	r.Write("docs/adr/0012-utc.md", adrkitRecord)
	r.Write(".gitignore", ".env\n")
	r.Write("src/same.go", "untouched\n")
	r.Write("src/gone.go", "removed\n")
	r.Commit("start")
	r.Remove("src/gone.go")
	r.Write(".env", "PRIVATE")
	r.Symlink("../.env", "src/link")
	r.Write("src/new.go", "added\n")
	r.Write("src/image", "\x00PRIVATE")
	r.Write("src/big.go", strings.Repeat("PRIVATE\n", maxDiffBytes/8))
	check, err := logOf(t, r).Check(t.Context(), Scope{Files: []string{"src", "src/gone.go"}})
	if err != nil {
		t.Fatal(err)
	}
	var prompt string
	opinion := check.Governing[0].review(t.Context(), func(_ context.Context, _, question string) (string, error) {
		prompt = question
		return `{"verdict": "consistent", "evidence": "all is well"}`, nil
	}, newDiffs(check.change, check.Governing))
	for _, want := range []string{"Use UTC", "-removed", "+added", "untouched", "3 more governed files"} {
		if !strings.Contains(prompt, want) || strings.Contains(prompt, "PRIVATE") {
			t.Errorf("want %q and nothing private in %.2000s", want, prompt)
		}
	}
	if opinion.Verdict != Unclear || !slices.Equal(opinion.Unseen, []string{"src/big.go", "src/image", "src/link"}) {
		t.Errorf("a judge that saw only a part gave %+v", opinion)
	}
}

func TestUnusableReplies(t *testing.T) {
	for _, reply := range []string{
		"", "consistent", "}{", `{"verdict": "consistent"}`, `{"verdict": "fine", "evidence": "x"}`,
		`{"verdict": "conflicts", "verdict": "consistent", "evidence": "x"}`,
		`{"verdict": "consistent", "evidence": "quoted"} {"verdict": "conflicts", "evidence": "meant"}`,
	} {
		if verdict, _, err := readVerdict(reply); err == nil {
			t.Errorf("%s gave %s", reply, verdict)
		}
	}
}

func TestAReviewHoldsOnlyForWhatTheJudgeSaw(t *testing.T) {
	r := gittest.New(t)
	r.Write("docs/adr/0012-utc.md", adrkitRecord)
	r.Commit("start")
	checkAfter := func(file, text string) *Check {
		r.Write(file, text)
		check, err := logOf(t, r).Check(t.Context(), Scope{})
		if err != nil {
			t.Fatal(err)
		}
		return check
	}
	judged := checkAfter("src/a.go", "one\n")
	agree := func(context.Context, string, string) (string, error) {
		return `{"verdict": "consistent", "evidence": "x"}`, nil
	}
	review := &Review{Check: judged, Verdicts: []Opinion{judged.Governing[0].review(t.Context(), agree, newDiffs(judged.change, judged.Governing))}}
	if !review.HoldsFor(checkAfter("notes.txt", "ungoverned\n")) {
		t.Error("an ungoverned file withdrew the review")
	}
	if review.HoldsFor(checkAfter("src/a.go", "two\n")) {
		t.Error("the review outlived its diff")
	}
}
