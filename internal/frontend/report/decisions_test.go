package report_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/knowledge/decision"
)

func TestDecisionTitlesAndPathsStayText(t *testing.T) {
	const hostile = "<img src=x> [a](https://example.com) **b** `c` \x1b[2J\n# d\n::error::e"
	outline := report.DecisionOutline(&decision.Check{
		Governing: []*decision.Decision{
			{RecordID: "0001", Title: hostile, FiredMatchers: []decision.FiredMatcher{{Pattern: hostile, Files: []string{hostile}}}},
			{RecordID: "0002", Title: "marked", DeclaredBy: []decision.Marker{{Path: "only/evidence.go", Line: 7}, {Path: hostile}}},
		},
		Findings: []decision.Finding{{Severity: decision.Error, Path: hostile, Message: hostile}},
	})
	if outline.Exit != gate.Fine {
		t.Errorf("the section would change the exit code to %d", outline.Exit)
	}
	var text, markdown, page bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	for _, err := range []error{report.Terminal{}.Write(&text, outline), report.Markdown(&markdown, outline), renderer.Convert(markdown.Bytes(), &page)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for output, forbidden := range map[string][]string{
		text.String(): {"\x1b", "\n#", "\n::"},
		page.String(): {"<img", "<a ", "<strong>b", "<h1"},
	} {
		for _, live := range forbidden {
			if strings.Contains(output, live) || !strings.Contains(output, "only/evidence.go:7") {
				t.Errorf("want the marker and no %q in:\n%s", live, output)
			}
		}
	}
}
