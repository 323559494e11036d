package check

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/digline/digline-go/internal/plumbing/words"
)

// casefold is Unicode's full case folding, under which "ß" equals "SS".
func casefold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return cases.Fold().String(text)
		}
	}
	return strings.ToLower(text)
}

// finder reads case_sensitive, and gives what binds find to a needle.
func (d *draft) finder(find func(text, needle string) bool) func(needle string) func(text string) bool {
	fold := casefold
	if identify(d, "case_sensitive", d.Bool("case_sensitive", true)) {
		fold = func(text string) string { return text }
	}
	return func(needle string) func(string) bool {
		needle = fold(needle)
		return func(text string) bool { return find(fold(text), needle) }
	}
}

// needle is a text to look for, quoted for reasons.
type needle struct {
	quoted  string
	foundIn func(text string) bool
	// isWords is false for punctuation alone, which is about typography itself.
	isWords bool
}

// needles reads needle, or else needles.
func (d *draft) needles() []needle {
	var texts []string
	if d.Has("needles") {
		d.Refuse("needle", "write needle or needles, not both")
		texts = identify(d, "needles", d.Strings("needles"))
		if texts != nil && (len(texts) == 0 || slices.Contains(texts, "")) {
			d.Problem("needles", "needles must list at least one text, and no empty one")
		}
	} else {
		texts = []string{d.parameter("needle")}
	}
	needles, finder := make([]needle, len(texts)), d.finder(strings.Contains)
	for i, text := range texts {
		needles[i] = needle{quoted(text), finder(text), strings.ContainsFunc(text, unicode.IsLetter)}
	}
	return needles
}

func formatNeedles(needles []needle) string {
	names := make([]string, len(needles))
	for i := range needles {
		names[i] = needles[i].quoted
	}
	return words.Some(names)
}

func readContains(d *draft) scorer {
	needles, oneWillDo := d.needles(), false
	if d.Has("needles") {
		oneWillDo = d.option("match", "all", "any") == "any"
	} else {
		d.Refuse("match", "it chooses among needles, and there is one needle")
	}
	all := formatNeedles(needles)
	hasAll, hasNone := "the answer contains "+all, "the answer contains none of "+all
	return pure(func(s subject) (outcome, error) {
		var missing []needle
		for _, needle := range needles {
			if !needle.foundIn(s.output) {
				missing = append(missing, needle)
			} else if oneWillDo {
				return outcome{score: 1, reason: "the answer contains " + needle.quoted}, nil
			}
		}
		switch {
		case oneWillDo:
			return outcome{reason: hasNone}, nil
		case missing != nil:
			return outcome{reason: "the answer does not contain " + formatNeedles(missing)}, nil
		}
		return outcome{score: 1, reason: hasAll}, nil
	})
}

func readNotContains(d *draft) scorer {
	needles := d.needles()
	d.Refuse("match", "not_contains passes only when none of the needles is found")
	d.scope, d.forAbsence = everyTurn, true
	passed := "the answer does not contain " + formatNeedles(needles)
	return pure(func(s subject) (outcome, error) {
		plain := norm.NFC.String(strings.Map(plainRune, s.output))
		for _, needle := range needles {
			if needle.foundIn(s.output) || needle.isWords && needle.foundIn(plain) {
				return outcome{reason: "the answer contains " + needle.quoted}, nil
			}
		}
		return outcome{score: 1, reason: passed}, nil
	})
}

// plainRune undoes the typography that models use and people do not type.
func plainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
	case r == '\u00a0', r == '\u202f', r == '\u2009', r == '\u3000':
		return ' '
	case r == '\u2010', r == '\u2011', r == '\u2013':
		return '-'
	case r == '‘', r == '’':
		return '\''
	case r == '“', r == '”':
		return '"'
	case r == '\u00ad', r == '\u200b', r == '\u2060': // these are invisible
		return -1
	case '！' <= r && r <= '～': // the full-width forms of ASCII
		return r - '！' + '!'
	}
	return r
}

func readAffix(d *draft) scorer {
	affix, at := d.parameter("affix"), d.option("at", "start", "end")
	find := strings.HasPrefix
	if at == "end" {
		find = strings.HasSuffix
	}
	d.Name = at + "s_with"
	found := d.finder(find)(affix)
	passed, failed := "the answer "+at+"s with "+quoted(affix), "the answer does not "+at+" with "+quoted(affix)
	return pure(func(s subject) (outcome, error) { return either(found(s.output), passed, failed), nil })
}
