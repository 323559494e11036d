package secret

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// fragment is the shortest piece of a secret that Scrub recognises.
const fragment = 8

// Redact removes every secret, as typed or escaped for JSON, a URL or HTML.
func (s *Set) Redact(text string) string { return cover(text, s.find(text)) }

// Scrub is Redact for a short message, which may have been cut in the middle of
// a secret: it removes pieces of secrets as well.
func (s *Set) Scrub(message string) string {
	spans := s.find(message)
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.values {
		for i := 0; i+fragment <= len(message); i++ {
			if strings.Contains(value, message[i:i+fragment]) {
				spans = append(spans, []int{i, i + fragment})
			}
		}
	}
	return strings.ToValidUTF8(cover(message, spans), "\ufffd")
}

func (s *Set) find(text string) (spans [][]int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, pattern := range s.spellings {
		spans = append(spans, pattern.FindAllStringIndex(text, -1)...)
	}
	return spans
}

// cover puts one Mark over each run of overlapping spans.
func cover(text string, spans [][]int) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b []int) int { return a[0] - b[0] })
	var covered strings.Builder
	end := 0
	for _, span := range spans {
		if span[0] >= end {
			covered.WriteString(text[end:span[0]])
			covered.WriteString(Mark)
		}
		end = max(end, span[1])
	}
	covered.WriteString(text[end:])
	return covered.String()
}

// spellings matches a value with any of its characters escaped, since no two
// encoders agree on which ones to escape.
func spellings(value string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range value {
		char := string(r)
		if r < utf8.RuneSelf && url.QueryEscape(char) == char {
			pattern.WriteString(regexp.QuoteMeta(char))
			continue
		}
		var percent, unicode strings.Builder
		for _, b := range []byte(char) {
			fmt.Fprintf(&percent, `%%(?:25)?%02x`, b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&unicode, `\\+u%04x`, unit)
		}
		quoted := strconv.Quote(char)
		fmt.Fprintf(&pattern, `(?:(?i:%s|%s|&#x%x;)|&#%[3]d;|%s|%s|\\*(?:%s|%s))`, &percent, &unicode, r,
			regexp.QuoteMeta(html.EscapeString(char)), regexp.QuoteMeta(url.QueryEscape(char)),
			regexp.QuoteMeta(quoted[1:len(quoted)-1]), regexp.QuoteMeta(char))
	}
	return regexp.MustCompile(pattern.String())
}
