package check

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestPatternsMeanWhatTheyDoInPython(t *testing.T) {
	for _, c := range []struct{ pattern, matches, misses string }{
		{`a$`, "a\n", "a\n\n"},
		{`a\Z`, "a", "a\n"},
		{`^\d\w\s$`, "٣½\x1c", "٣\u0301 "},
		{`(?a)^\w+$`, "cafe", "café"},
		{`\bcaf\b`, "caf!", "café"},
		{`^(?P<x>a)(b)\2(?P=x)1$`, "abba1", "abab1"},
		{`^(?P<x>a)?(?(x)b|c)$`, "c", "ac"},
		{`(?<!\$)\d(?=%)`, "5%", "$5%"},
		{`^a{,2}$`, "aa", "a{,2}"},
		{`^[a-c-[b]]$`, "b]", "a"},
		{`^[^\W\d]+$`, "é_", "é1"},
		{"(?x) a\\ b # [comment\n [ ]c", "a b c", "abc"},
		{`\U0001F600\_\101\é`, "😀_Aé", "😀"},
		{`^\p{Lu}`, "É", "é"},
	} {
		p, err := compilePattern(c.pattern)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
			continue
		}
		for text, want := range map[string]bool{c.matches: true, c.misses: false} {
			if got, err := p.search(text); got != want || err != nil {
				t.Errorf("%s on %q: %v, %v", c.pattern, text, got, err)
			}
		}
	}
}

const pythonSearch = `
import json, re, sys, warnings
warnings.simplefilter("ignore")
patterns, texts = json.loads(sys.stdin.buffer.read())
def results(pattern):
    try:
        return [bool(re.search(pattern, text)) for text in texts]
    except Exception:
        return None
json.dump([results(pattern) for pattern in patterns], sys.stdout)`

func TestRandomPatternsAgreeWithPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(parts []string, most int) string {
		var text strings.Builder
		for range 1 + random.IntN(most) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	pieces := strings.Split(`a b A é 1 - # . ^ $ | * + ? *? {2} {,1} {1,} { } [ [^ ] ] ( ( ) ) (?: (?= (?! (?<= (?<! (?i: (?P<n> (?P=n) (a) \1 \w \W \d \D \s \S \b \B \A \Z \n \- \x61 \0 [a-c] [\W1] [^\S\n] (?#c)`, " ")
	pieces = append(pieces, " ")
	patterns, texts := make([]string, 6000), make([]string, 40)
	for i := range patterns {
		patterns[i] = draw([]string{"", "", "", "(?i)", "(?m)", "(?s)", "(?x)", "(?a)"}, 1) + draw(pieces, 6)
	}
	for i := range texts {
		texts[i] = draw(strings.Split("aaabbA11é٣½\u0301_- \n\x1c[]{}#", ""), 5)
	}
	request, _ := json.Marshal([][]string{patterns, texts})
	python := exec.Command("python3", "-c", pythonSearch)
	python.Stdin = bytes.NewReader(request)
	printed, err := python.Output()
	var results [][]bool
	if err != nil || json.Unmarshal(printed, &results) != nil || len(results) != len(patterns) {
		t.Fatalf("python3: %v", err)
	}
	for i, wanted := range results {
		p, err := compilePattern(patterns[i])
		if wanted != nil && err != nil {
			t.Errorf("%q: %v", patterns[i], err)
			continue
		}
		for j, want := range wanted {
			if got, _ := p.search(texts[j]); got != want {
				t.Errorf("%q on %q: got %v", patterns[i], texts[j], got)
				break
			}
		}
	}
}

func TestAPatternThatNeverFinishesErrors(t *testing.T) {
	defer func(usual time.Duration) { matchTimeout = usual }(matchTimeout)
	matchTimeout = time.Millisecond
	answer := text(`"` + strings.Repeat("a", 200) + `!"`)
	for _, settings := range []string{`type="regex", pattern='(a|aa)+\1$'`, `type="json_schema", schema={not={pattern='(a|aa)+\1$'}}`} {
		r := rule(t, settings)
		for range mostTimeouts {
			expect(t, settings, r.Judge(t.Context(), nil, &Case{}, answer), errored, "did not finish")
		}
		expect(t, settings, r.Judge(t.Context(), nil, &Case{}, answer), errored, "was given up")
	}
}

func FuzzTranslate(f *testing.F) {
	for _, seed := range []string{`(?P<x>a)(?P=x)`, `[^\W\d-]{,3}`, "(?x) a #b\n", `\U0001F600\0`, `(?a:\b)(?(1)`, `[a-`, `))(?i)`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if p, err := compilePattern(source); (p == nil) == (err == nil) {
			t.Errorf("%q gives %v and %v", source, p, err)
		}
	})
}
