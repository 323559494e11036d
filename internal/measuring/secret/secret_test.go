package secret

import (
	"encoding/json"
	"html"
	"net/url"
	"os"
	"path/filepath"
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
	for _, value := range []string{"CANARY-two", "Bearer inner-token", "https://u:hunter2@db.test/x?sig=s1gned", "v1"} {
		s.Add(value)
	}
	for text, want := range map[string]string{
		"bad key sk-CANARY.": "bad key [redacted].",
		"sk-CANARY-two":      "[redacted]",
		"token inner-token":  "token [redacted]",
		"hunter2 sig=s1gned": "[redacted] sig=[redacted]",
		"run ollama":         "run ollama",
		"v1 is too short":    "v1 is too short",
	} {
		if got := s.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEveryCredentialOfTheEnvironmentIsHidden(t *testing.T) {
	t.Setenv("PINECONE_API_KEY", "CANARY-1")
	t.Setenv("DATABASE_URL", "postgres://app:CANARY-2@db.test/app")
	dir := t.TempDir()
	for name, text := range map[string]string{
		".env":         "not a variable!\nexport COHERE_TOKEN=\"CANARY-3\" # note\r\nDB_PASS=CANARY$FOUR\nMODEL=small-1\n",
		".env.local":   "SIGNING_KEY=\"first\nCANARY55555\"\n",
		".env.example": "API_KEY=your-key\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := FromEnvironment(dir).Redact("CANARY-1 CANARY-2 CANARY-3 CANARY$FOUR CANARY55555 db.test small-1 your-key")
	if want := strings.Repeat(Mark+" ", 5) + "db.test small-1 your-key"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for name, value := range map[string]string{
		"FLAG": "true", "STAGE": "prod", "LIMIT": "1000", "MODEL": "claude-sonnet-4-20250514", "TENANT": "acme-corp",
		"APP": "https://app.test:8443", "DB_PASSWORD": "support", "APP_SECRET": "my-development-phrase",
		"SHARED": "c4n4ry0123456789",
	} {
		t.Setenv(name, value)
	}
	s := FromEnvironment()
	if _, err := s.Expand("${FLAG} ${STAGE} ${LIMIT} ${MODEL} ${TENANT} ${APP} ${SHARED}"); err != nil {
		t.Fatal(err)
	}
	const text = `{"ok": true, "n": 1000} prod product list, claude-sonnet-4-20250514 acme-corp support app.test:8443`
	if got := s.Redact(text); got != text {
		t.Error(got)
	}
	if got := s.Redact(`{"password": "support"} c4n4ry0123456789`); got != `{"password": "[redacted]"} [redacted]` {
		t.Error(got)
	}
	if got := s.Scrub("true in development: app.test:8443, support, supported"); got != "true in development: [redacted], [redacted], supported" {
		t.Error(got)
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
	for _, escaped := range []string{
		value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), strconv.Quote(value),
		string(inJSON), strings.ReplaceAll(string(inJSON), "/", `\/`), string(record.Style{ASCII: true}.Append(nil, value)),
	} {
		if got := s.Redact("<" + strings.Trim(escaped, `"`) + ">"); got != "<"+Mark+">" {
			t.Errorf("%q escaped %s gives %q", value, escaped, got)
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
