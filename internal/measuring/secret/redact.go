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

// beforeCredential matches the text that makes a credential of the word after it.
var beforeCredential = lazily(`(?i)((key|token|secret|pass(word|wd|phrase)?|pwd)[\\"']*( ?[=:]| is)|` +
	`bearer|://[^\s/:]*:)[\s\\"']*$`)

// plainWords matches a piece of a secret that ordinary text may hold too.
var plainWords = lazily(`^[a-z _.:/-]{0,15}$`)

// Redact removes every secret, as typed or escaped for JSON, a URL or HTML.
func (s *Set) Redact(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	spans := s.findKeys(text)
	for _, span := range findWords(text, s.words) {
		if beforeCredential().MatchString(text[max(0, span[0]-64):span[0]]) {
			spans = append(spans, span)
		}
	}
	return cover(text, spans)
}

// Scrub is Redact for an error message, which nothing reads but a person. It
// removes more: what is private, and the pieces of a secret that was cut.
func (s *Set) Scrub(message string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	spans := slices.Concat(s.findKeys(message), findWords(message, s.words), findWords(message, s.private))
	for _, key := range s.keys {
		spans = append(spans, findPieces(message, key)...)
	}
	return strings.ToValidUTF8(cover(message, spans), "\ufffd")
}

func (s *Set) findKeys(text string) (spans [][]int) {
	for _, pattern := range s.patterns {
		spans = append(spans, pattern.FindAllStringIndex(text, -1)...)
	}
	return spans
}

// findWords finds the words where they are not part of a longer one.
func findWords(text string, words []string) (spans [][]int) {
	for _, word := range words {
		for end := 0; ; {
			at := strings.Index(text[end:], word)
			if at < 0 {
				break
			}
			start := end + at
			end = start + len(word)
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			after, _ := utf8.DecodeRuneInString(text[end:])
			if !isWordRune(before) && !isWordRune(after) {
				spans = append(spans, []int{start, end})
			}
		}
	}
	return spans
}

func findPieces(message, key string) (spans [][]int) {
	for start := 0; start+fragment <= len(message); start++ {
		end := start + fragment - 1
		for end < len(message) && strings.Contains(key, message[start:end+1]) {
			end++
		}
		if end-start >= fragment && !plainWords().MatchString(message[start:end]) {
			spans = append(spans, []int{start, end})
			start = end - fragment
		}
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

// anyEscaping matches a value with any of its characters escaped, since no two
// encoders agree on which ones to escape.
func anyEscaping(value string) *regexp.Regexp {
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
