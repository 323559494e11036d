// Package textdiff says how one text differs from another, line by line.
package textdiff

import (
	"fmt"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Mark is the first column of a line of a unified diff.
type Mark string

// A Hunk line says where the lines after it are.
const (
	Kept    Mark = " "
	Removed Mark = "-"
	Added   Mark = "+"
	Hunk    Mark = "@"
)

// Line is one line of a unified diff, without its line ending.
type Line struct {
	Mark Mark
	Text string
}

// String is the line as a unified diff formats it.
func (l Line) String() string {
	if l.Mark == Hunk {
		return l.Text
	}
	return string(l.Mark) + l.Text
}

var marks = map[diffmatchpatch.Operation]Mark{
	diffmatchpatch.DiffEqual: Kept, diffmatchpatch.DiffDelete: Removed, diffmatchpatch.DiffInsert: Added,
}

// Lines gives the lines that differ, each with up to context lines around it.
func Lines(before, after string, context int) []Line {
	differ := diffmatchpatch.New()
	a, b, texts := differ.DiffLinesToRunes(before, after)
	var all []Line
	for _, part := range differ.DiffCharsToLines(differ.DiffMainRunes(a, b, false), texts) {
		for line := range strings.Lines(part.Text) {
			all = append(all, Line{marks[part.Type], line})
		}
	}
	return hunks(all, context)
}

func hunks(all []Line, context int) []Line {
	shown := make([]bool, len(all))
	for i, line := range all {
		if line.Mark != Kept {
			for j := max(i-context, 0); j <= min(i+context, len(all)-1); j++ {
				shown[j] = true
			}
		}
	}
	var lines []Line
	oldLine, newLine := 1, 1
	for i, line := range all {
		if shown[i] {
			if i == 0 || !shown[i-1] {
				lines = append(lines, Line{Hunk, fmt.Sprintf("@@ -%d +%d @@", oldLine, newLine)})
			}
			text, ended := strings.CutSuffix(line.Text, "\n")
			lines = append(lines, Line{line.Mark, text})
			if !ended && line.Mark != Kept {
				lines = append(lines, Line{Hunk, `\ no newline at the end`})
			}
		}
		if line.Mark != Added {
			oldLine++
		}
		if line.Mark != Removed {
			newLine++
		}
	}
	return lines
}

// Narrow cuts lines to about width characters. A line that replaces another is
// cut around their first difference, so that the cut does not hide the change.
func Narrow(lines []Line, width int) []Line {
	narrow := make([]Line, len(lines))
	for start := 0; start < len(lines); {
		removed := run(lines[start:], Removed)
		added := run(lines[start+removed:], Added)
		end := start + max(removed+added, 1)
		skips := make([]int, end-start)
		for i := range min(removed, added) {
			same := diffmatchpatch.New().DiffCommonPrefix(lines[start+i].Text, lines[start+removed+i].Text)
			skips[i], skips[removed+i] = same-width/4, same-width/4
		}
		for i := start; i < end; i++ {
			narrow[i] = Line{lines[i].Mark, window(lines[i].Text, skips[i-start], width)}
		}
		start = end
	}
	return narrow
}

func run(lines []Line, mark Mark) int {
	for i, line := range lines {
		if line.Mark != mark {
			return i
		}
	}
	return len(lines)
}

func window(text string, skip, width int) string {
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	if skip > 0 {
		runes = append([]rune{'…'}, runes[skip:]...)
	}
	if len(runes) > width {
		runes = append(runes[:width], '…')
	}
	return string(runes)
}
