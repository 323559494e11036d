package report

import (
	"fmt"
	"strings"
	"testing"
)

func TestSuitesShareTheAnnotationsThatGitHubKeeps(t *testing.T) {
	var outlines []*Outline
	for i := range 3 {
		outline := drop(t, "check", "", "", strings.Split("abcdefghijkl", "")...).Outline()
		outline.Title = fmt.Sprint("suite", i)
		outlines = append(outlines, outline)
	}
	text := rendered(t, Annotations, outlines...)
	if count := strings.Count(text, "::error "); count != 10 {
		t.Errorf("%d errors:\n%s", count, text)
	}
	for _, o := range outlines {
		if !strings.Contains(text, o.Title+"%3A worse") || strings.Count(text, o.Title+"%3A Got worse") < 2 {
			t.Errorf("%s lacks its headline or its share:\n%s", o.Title, text)
		}
	}
}
