package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/gating/gate"
)

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a test case for each case, which fails when the case got worse,
// and one for the gate, which fails whenever the exit code is not 0.
func JUnit(w io.Writer, outlines ...*Outline) error {
	all := junitReport{junitCounts: junitCounts{Name: "digline"}}
	for _, o := range outlines {
		tests := slices.Concat(junitCases(o), junitSkipped(o), []junitCase{junitGate(o)})
		suite := junitSuite{junitCounts: junitCounts{Name: o.Title}, Cases: tests}
		for i := range suite.Cases {
			suite.count(&suite.Cases[i])
			all.count(&suite.Cases[i])
		}
		all.Suites = append(all.Suites, suite)
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	enc := xml.NewEncoder(w)
	enc.Indent("", "  ")
	if err := enc.Encode(all); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (c *junitCounts) count(test *junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

func junitCases(o *Outline) []junitCase {
	if o.Run == nil {
		return nil
	}
	tests := make([]junitCase, len(o.Run.Results))
	byID := make(map[string]*junitCase, len(tests))
	for i := range o.Run.Results {
		result := &o.Run.Results[i]
		tests[i], byID[result.ID] = junitCase{Name: result.ID, Class: o.Title}, &tests[i]
		if result.Suspended {
			tests[i].Skipped = &junitProblem{Message: "suspended"}
		}
	}
	for _, section := range o.Sections {
		if section.Tone < Blocking {
			continue
		}
		for _, item := range section.Items {
			cases := item.Cases
			item.Cases = nil
			for _, id := range cases {
				if test := byID[id]; test != nil {
					test.note(section.Tone, item.sentence())
				}
			}
		}
	}
	return tests
}

func junitSkipped(o *Outline) (tests []junitCase) {
	for _, section := range o.Sections {
		if !section.Skipped {
			continue
		}
		for _, item := range section.Items {
			why := &junitProblem{Message: item.Text}
			tests = append(tests, junitCase{Name: cmp.Or(item.File, item.Text), Class: o.Title, Skipped: why})
		}
	}
	return tests
}

// note keeps a test to one kind of problem; sections come gravest first.
func (c *junitCase) note(tone Tone, message string) {
	problem := &c.Error
	if tone == Worse || c.Failure != nil {
		problem = &c.Failure
	}
	if *problem == nil {
		*problem = &junitProblem{Message: message}
	}
	(*problem).Text += message + "\n"
}

func junitGate(o *Outline) junitCase {
	var text strings.Builder
	Terminal{}.outline(&text, o.Bounded(ItemsShown))
	test := junitCase{Name: "gate", Class: o.Title + ".digline", Output: text.String()}
	if o.Exit != gate.Fine {
		test.note(o.Tone(), o.Headline)
	} else if o.Caveat != "" {
		test.Skipped = &junitProblem{Message: o.Caveat + ": " + o.Headline}
	}
	return test
}
