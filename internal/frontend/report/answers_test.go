package report

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/record"
)

func TestAnAnswersDiffIsShortAndSafe(t *testing.T) {
	filler := strings.Repeat("word ", 500)
	for _, c := range []struct{ before, after, want string }{
		{"for 30 days", "for 14 days", "answer: for [-30-]{+14+} days"},
		{"same", "same", "answer, the same as before: same"},
		{"a\nb", "a\n::error::\x1b[2J b", `answer: a↵{+::error::\x1b[2J +}b`},
		{"##old rest of it", "##new rest of it", `answer: ##\[-old-]{+new+} rest of it`},
		{filler + "yes " + filler, filler + "no " + filler,
			"answer: …" + filler[:40] + "[-yes-]{+no+} " + filler[:39] + "…"},
	} {
		diff := answerDiff(&record.Response{Output: &c.before}, &record.Response{Output: &c.after})
		if got := (Terminal{}).answerLines(shortenAnswer(diff, 600)); len(got) != 1 || got[0] != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestRoundingNeverHidesADifference(t *testing.T) {
	for _, c := range []struct {
		score, beside record.Float
		want          string
	}{
		{2.0 / 3, 1, "0.667"}, {0.5, 0.5, "0.5"}, {0.69996, 0.7, "0.69996"}, {0.9999, 0, "0.9999"},
		{0.000001, 1, "0.000001"}, {-0.00042, 1, "-0.0004"}, {0.50012, 0.50041, "0.5001"},
	} {
		if got := Rounded(&c.score, c.beside); got != c.want {
			t.Errorf("%v beside %v is %s, want %s", c.score, c.beside, got, c.want)
		}
	}
}

func TestSamplesThatAgreeAreShownOnce(t *testing.T) {
	talk := func(reply string) record.Response {
		return *record.JoinTurns(nil, []record.Turn{{User: "hello", Reply: record.Response{Output: &reply}}})
	}
	before := []record.Response{talk("yes"), talk("yes"), talk("yes"), talk("yes")}
	after := []record.Response{talk("no"), talk("maybe"), talk("no"), talk("no")}
	var lines []string
	for _, item := range append(answerItems(after, before), answerChanges(before, after)...) {
		if !strings.HasPrefix(item.Text, "turn 1, user") {
			lines = append(lines, strings.TrimSpace(item.Text+" "+item.Reason))
		}
	}
	const want = "sample 1|turn 1, assistant no|sample 2|turn 1, assistant maybe|" +
		"sample 3: the same as sample 1|sample 4: the same as sample 1|samples 1, 3, 4|sample 2"
	if got := strings.Join(lines, "|"); got != want {
		t.Errorf("got %s", got)
	}
}
