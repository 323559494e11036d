package secret

import (
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

func TestExpand(t *testing.T) {
	t.Setenv("TOKEN", "a+b&c=${OTHER}\n")
	t.Setenv("APP", "https://app.test:8443")
	t.Setenv("BLANK", "")
	var s Set
	if got, err := s.Expand("Bearer ${TOKEN} $TOKEN ${1}"); err != nil || got != "Bearer a+b&c=${OTHER} $TOKEN ${1}" {
		t.Errorf("Expand = %q, %v", got, err)
	}
	if got, err := s.ExpandURL("${APP}/ask?key=${TOKEN}"); err != nil || got != "https://app.test:8443/ask?key=a%2Bb%26c%3D%24%7BOTHER%7D" {
		t.Errorf("ExpandURL = %q, %v", got, err)
	}
	for _, name := range []string{"BLANK", "DIGLINE_NEVER_SET"} {
		if _, err := s.Expand("${TOKEN}${" + name + "}"); err == nil || !strings.Contains(err.Error(), "export "+name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRedact(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "sk-CANARY\n")
	t.Setenv("OPENAI_API_KEY", "ollama")
	s := FromEnvironment()
	for _, value := range []string{"CANARY-two", "Bearer inner-token", "https://u:hunter2@db.test/x?sig=signed", "v1"} {
		s.Add(value)
	}
	for text, want := range map[string]string{
		"bad key sk-CANARY.":     "bad key [redacted].",
		"sk-CANARY-two":          "[redacted]",
		"token inner-token":      "token [redacted]",
		"hunter2 db.test signed": "[redacted] [redacted] [redacted]",
		"run ollama":             "run ollama",
		"v1 is too short":        "v1 is too short",
	} {
		if got := s.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestScrubRemovesACutSecret(t *testing.T) {
	var s Set
	s.Add("sk-CANARY-0123456789")
	if got := s.Scrub("key sk-CANARY-01... or ...23456789"); got != "key [redacted]... or ...[redacted]" {
		t.Error(got)
	}
}

func checkEveryEscape(t interface{ Errorf(string, ...any) }, middle string) {
	value := "KEY" + middle + "END"
	var s Set
	s.Add(value)
	inJSON, _ := json.Marshal(value)
	for _, spelled := range []string{
		value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), strconv.Quote(value),
		string(inJSON), strings.ReplaceAll(string(inJSON), "/", `\/`), string(record.Style{ASCII: true}.Append(nil, value)),
	} {
		if got := s.Redact("<" + strings.Trim(spelled, `"`) + ">"); got != "<"+Mark+">" {
			t.Errorf("%q spelled %s gives %q", value, spelled, got)
		}
	}
}

func TestRedactKnowsEveryEscape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkEveryEscape(t, rapid.StringOf(rapid.RuneFrom([]rune("aZ9-_.~+/= &<>'\"\\%#?:é€😀\t"))).Draw(t, "middle"))
	})
}

func FuzzAdd(f *testing.F) {
	for _, seed := range []string{"a+b/c==", "\xff\x00", `\E(`, "http://u:p@h/?k"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		var s Set
		value := "KEY" + middle + "END"
		s.Add(value)
		if got := s.Redact(value); got != Mark {
			t.Errorf("%q gives %q", value, got)
		}
	})
}
