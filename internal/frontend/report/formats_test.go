package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
	"github.com/digline/digline-go/record"
)

var awkward = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"|", `\`, "`", "```", "<img src=x>", "</details>", "\n", "\r", "::error::", "@name", "#1", "**", "[a](b)", "www.example.com",
	"http://example.com", "&amp;", "%0A", ",", " ", "word", "\x1b[2J", "]]>", "1.", "---", "##[error]",
}), 1, 6), func(parts []string) string { return "x" + strings.Join(parts, "") })

// drop is a comparison in which each of the cases goes from pass to fail and the prompt changes.
func drop(t interface{ Fatal(...any) }, check, reason, prompt string, ids ...string) *Comparison {
	side := func(score record.Float, prompt string) *record.Run {
		run := &record.Run{Provenance: &record.Provenance{}, Suite: "s", Artifacts: map[string]record.Artifact{check: record.NewArtifact(prompt)}}
		for _, id := range ids {
			verdict := record.Verdict{Assertion: check, Judged: true, Score: &score, Threshold: 1, Status: record.StatusOf(score, 1), Reason: reason}
			run.Results = append(run.Results, record.Case{ID: id, Verdicts: []record.Verdict{verdict}})
		}
		return run
	}
	result, err := gate.Compare(side(0, prompt), side(1, "old\n"))
	if err != nil {
		t.Fatal(err)
	}
	return &Comparison{Comparison: Findings(result).Comparison, Reasons: true}
}

func rendered(t interface{ Fatal(...any) }, write func(io.Writer, ...*Outline) error, outlines ...*Outline) string {
	var out bytes.Buffer
	if err := write(&out, outlines...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func asHTML(t *rapid.T, markdown string) string {
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe())).Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	code, tag := regexp.MustCompile(`(?s)<code.*?</code>`), regexp.MustCompile(`<[^>]*>`)
	rapid.Check(t, func(t *rapid.T) {
		id := awkward.Draw(t, "id")
		page := asHTML(t, rendered(t, Markdown, drop(t, awkward.Draw(t, "check"), awkward.Draw(t, "reason"), awkward.Draw(t, "prompt"), id).Outline()))
		plain := asHTML(t, rendered(t, Markdown, drop(t, "check", "reason", "prompt", "id").Outline()))
		live := code.ReplaceAllString(page, "")
		if got, want := fmt.Sprint(tag.FindAllString(live, -1)), fmt.Sprint(tag.FindAllString(code.ReplaceAllString(plain, ""), -1)); got != want {
			t.Fatalf("the text made markup:\n%s", page)
		}
		if strings.ContainsAny(live, "@#") || !strings.Contains(html.UnescapeString(page), strings.TrimSpace(words.Line(id))) {
			t.Fatalf("a mention is live or the id is lost:\n%s", page)
		}
	})
}

func TestUsersTextStaysTextInLogsAndXML(t *testing.T) {
	annotation := regexp.MustCompile(`^::error title=[^:,]*::`)
	rapid.Check(t, func(t *rapid.T) {
		id := awkward.Draw(t, "id")
		outline := drop(t, awkward.Draw(t, "check"), awkward.Draw(t, "reason"), awkward.Draw(t, "prompt"), id).Outline()
		text, annotations := rendered(t, Terminal{}.Write, outline), rendered(t, Annotations, outline)
		if regexp.MustCompile(`(?m)^\s*::`).MatchString(text) || strings.ContainsAny(text+annotations, "\x1b\r") || strings.Contains(text+annotations, "##[") {
			t.Fatalf("the text could command a terminal or a runner:\n%s%s", text, annotations)
		}
		lines := strings.Split(strings.TrimSuffix(annotations, "\n"), "\n")
		if len(lines) != 2 || !annotation.MatchString(lines[0]) || !annotation.MatchString(lines[1]) {
			t.Fatalf("want a headline and one finding:\n%s", annotations)
		}
		var read junitReport
		if err := xml.Unmarshal([]byte(rendered(t, JUnit, outline)), &read); err != nil {
			t.Fatal(err)
		}
		if read.Failures != 2 || read.Suites[0].Cases[0].Name != strings.ReplaceAll(id, "\x1b", "\uFFFD") {
			t.Fatalf("read back %+v", read)
		}
	})
}

func TestLargeResultsAreBounded(t *testing.T) {
	ids := make([]string, 3000)
	for i := range ids {
		ids[i] = fmt.Sprint(strings.Repeat("long ", 100), i)
	}
	outline := drop(t, "check", strings.Repeat("@why ", 500), strings.Repeat("a new line\n", 5000), ids...).Outline()
	if text := rendered(t, Terminal{}.Write, outline); strings.Count(text, "\n") > 120 || !strings.Contains(text, "2980 more; --all") {
		t.Errorf("the text has %d lines", strings.Count(text, "\n"))
	}
	if text := rendered(t, Terminal{All: true}.Write, outline); !strings.Contains(text, ids[2999]) {
		t.Error("--all leaves a case out")
	}
	fine := &Outline{Title: "other", Headline: strings.Repeat("fine ", 100)}
	many := make([]*Outline, 500)
	for i := range many {
		many[i] = fine
	}
	for _, outlines := range [][]*Outline{{outline}, append(many, outline)} {
		if comment := rendered(t, Markdown, outlines...); len(comment) > 65536 || !strings.HasPrefix(comment, CommentMarker) || !strings.Contains(comment, "3000 of 3000 cases got worse") {
			t.Errorf("a comment of %d bytes: %.300s", len(comment), comment)
		}
	}
}

func TestAJudgesReasonNeedsAsking(t *testing.T) {
	comparison := drop(t, "check", "it quotes the answer", "prompt", "id")
	for _, asked := range []bool{false, true} {
		comparison.Reasons = asked
		document := func(w io.Writer, _ ...*Outline) error { return JSON(w, comparison.JSON(true)) }
		for i, write := range []func(io.Writer, ...*Outline) error{Terminal{}.Write, Markdown, JUnit, Annotations, document} {
			if shown := strings.Contains(rendered(t, write, comparison.Outline()), "quotes the answer"); shown != asked {
				t.Errorf("format %d: asked %v, shown %v", i, asked, shown)
			}
		}
	}
}
