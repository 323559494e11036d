package input

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// headerWindow is how far into a file its header may end.
	headerWindow = 64 << 10
	maxTitleRows = 50
)

// header is the row that names a table's columns.
type header struct {
	// offset and linesAbove measure the text before it.
	offset, linesAbove int
	separator          rune
	// spaced is set when a space follows each separator, as people type lists.
	spaced bool
	// dataAbove is the line of a row above it that has too many cells for a title, or zero.
	dataAbove int
}

// findHeader looks for the first row in which some separator sets the key apart.
func findHeader(top, key string) (header, error) {
	separators := []rune{',', ';', '\t', '|'}
	if declared, ok := declaredSeparator(top); ok {
		separators = []rune{declared}
	}
	var first header
	for _, separator := range separators {
		head, found := headerBy(separator, top, key)
		if found && (first.separator == 0 || head.linesAbove < first.linesAbove) {
			first = head
		}
	}
	switch {
	case first.separator == 0:
		return first, errorAt(1, "there is no header row with a column named %q", key)
	case first.dataAbove > 0: // to skip it would lose rows in silence
		return first, errorAt(first.dataAbove, "this row has too many cells for a title, "+
			"yet the header, with the column %q, is on line %d: put the header first", key, first.linesAbove+1)
	}
	return first, nil
}

// headerBy reads rows, not lines, since a title or a column's name may hold a line break.
func headerBy(separator rune, top, key string) (header, bool) {
	reader := csv.NewReader(strings.NewReader(top))
	reader.Comma, reader.TrimLeadingSpace, reader.FieldsPerRecord = separator, separator != '\t', -1
	type title struct{ line, filled int }
	var titles []title
	for len(titles) <= maxTitleRows {
		start := len(top) - len(strings.TrimLeft(top[reader.InputOffset():], "\n"))
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		head := header{offset: start, linesAbove: strings.Count(top[:start], "\n"), separator: separator}
		row := top[start:reader.InputOffset()]
		if err != nil {
			cells = strings.Split(row, string(separator))
		}
		isKey := func(cell string) bool { return strings.EqualFold(trimHeader(cell), key) }
		if !slices.ContainsFunc(cells, isKey) || len(cells) == 1 && strings.Contains(row, "\t") {
			titles = append(titles, title{head.linesAbove + 1, filled(cells)})
			continue
		}
		head.spaced = separator != '\t' && len(cells) > 1 && strings.Count(row, string(separator)+" ") == len(cells)-1
		looksLikeData := func(t title) bool { return t.filled >= max(2, min(3, filled(cells))) }
		if i := slices.IndexFunc(titles, looksLikeData); i >= 0 {
			head.dataAbove = titles[i].line
		}
		return head, true
	}
	return header{}, false
}

// declaredSeparator reads the line "sep=;" that Excel understands.
func declaredSeparator(top string) (rune, bool) {
	line, _, _ := strings.Cut(top, "\n")
	rest, ok := strings.CutPrefix(strings.ToLower(strings.TrimPrefix(line, `"`)), "sep=")
	separator, _ := utf8.DecodeRuneInString(rest)
	return separator, ok && !strings.ContainsRune("\"\x00\uFFFD", separator)
}
