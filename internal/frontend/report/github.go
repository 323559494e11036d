package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// annotationsShown leaves room for the headline among the ten errors that GitHub shows per step.
const annotationsShown = 9

// These are the escapes of GitHub's workflow commands.
var (
	annotationData     = strings.NewReplacer("%", "%25")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// Annotations writes what gates as GitHub workflow commands.
func Annotations(w io.Writer, outlines ...*Outline) error {
	var text strings.Builder
	for _, outline := range outlines {
		o := outline.Bounded(annotationsShown)
		level := "error"
		if o.Exit == gate.Fine {
			level = "notice"
		}
		annotate(&text, level, o.File, 0, o.Title+": "+o.Verdict(), o.Headline)
		for _, section := range o.Sections {
			if section.Tone < Blocking {
				continue
			}
			for _, item := range section.Items {
				annotate(&text, level, cmp.Or(item.File, o.File), item.Line, o.Title+": "+section.Title, item.sentence())
			}
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func annotate(text *strings.Builder, level, file string, line int, title, message string) {
	fmt.Fprintf(text, "::%s title=%s", level, annotationProperty.Replace(words.Line(title)))
	if file != "" {
		fmt.Fprintf(text, ",file=%s,line=%d", annotationProperty.Replace(words.Line(file)), max(line, 1))
	}
	fmt.Fprintf(text, "::%s\n", annotationData.Replace(words.Line(message)))
}

// sentence is the item without its diff, as one run of text.
func (i *Item) sentence() string {
	var parts []string
	for _, part := range []string{i.Subject(), i.Check, i.Text, strings.ReplaceAll(i.Reason, "\n", " ")} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}
