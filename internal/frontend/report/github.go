package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// annotationsKept is how many annotations of each level GitHub keeps of a step.
const annotationsKept = 10

// These are the escapes of GitHub's workflow commands.
var (
	annotationData     = strings.NewReplacer("%", "%25")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// annotation is one workflow command.
type annotation struct {
	level, title, message string
	file                  string
	line                  int
}

// Annotations writes what gates as GitHub workflow commands. The outlines share what
// GitHub keeps: first comes each one's headline, then a finding of each in turn.
func Annotations(w io.Writer, outlines ...*Outline) error {
	outlines = slices.Clone(outlines)
	slices.SortStableFunc(outlines, func(a, b *Outline) int { return byGravity(b, a) })
	var lists [][]annotation
	for _, o := range outlines {
		lists = append(lists, annotationsOf(o.Bounded(annotationsKept)))
	}
	var text strings.Builder
	written := map[string]int{}
	for turn := range annotationsKept {
		for _, list := range lists {
			if turn < len(list) && written[list[turn].level] < annotationsKept {
				written[list[turn].level]++
				list[turn].write(&text)
			}
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// annotationsOf gives the headline, then the findings that gate.
func annotationsOf(o *Outline) []annotation {
	level := "notice"
	if o.Exit != gate.Fine {
		level = "error"
	} else if o.Caveat != "" {
		level = "warning"
	}
	list := []annotation{{level: level, title: o.Title + ": " + o.Verdict(), message: o.Headline, file: o.File}}
	for _, section := range o.Sections {
		if section.Tone < Blocking {
			continue
		}
		for _, item := range section.Items {
			list = append(list, annotation{
				level: level, title: o.Title + ": " + section.Title, message: item.sentence(),
				file: cmp.Or(item.File, o.File), line: item.Line,
			})
		}
	}
	return list
}

func (a *annotation) write(text *strings.Builder) {
	fmt.Fprintf(text, "::%s title=%s", a.level, annotationProperty.Replace(words.Line(a.title)))
	if a.file != "" {
		fmt.Fprintf(text, ",file=%s,line=%d", annotationProperty.Replace(words.Line(a.file)), max(a.line, 1))
	}
	fmt.Fprintf(text, "::%s\n", annotationData.Replace(words.Line(a.message)))
}

// sentence is the item without its diff, as one run of text.
func (i *Item) sentence() string {
	var parts []string
	for _, part := range []string{i.Subject(), i.Check, i.Text, strings.ReplaceAll(i.explanation(), "\n", " ")} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}
