package decision

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/digline/digline-go/gitstore/repo"
)

const (
	markerWord   = "@adr"
	markerWindow = 8192
)

// Marker is an "@adr 0012" comment, by which a file names a record.
type Marker struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Ref  string `json:"ref"`
	// Removed marks one that the change takes out. Line is then its old line.
	Removed bool `json:"removed,omitzero"`

	id string
}

// MarkerScan says which of the changed files were searched for markers.
type MarkerScan struct {
	TotalCandidates int `json:"totalCandidates"`
	Counts          struct {
		Scanned    int `json:"scanned"`
		Absent     int `json:"absent"`
		Unreadable int `json:"unreadable"`
	} `json:"counts"`
	AbsentPaths     []string `json:"absentPaths"`
	UnreadablePaths []string `json:"unreadablePaths"`
	// TruncatedPaths are longer than the part that is searched.
	TruncatedPaths []string `json:"truncatedPaths"`
}

// scannedFile is what the head of one file held.
type scannedFile struct {
	markers   []Marker
	truncated bool
	err       error
}

func scanFiles(ctx context.Context, side repo.Snapshot, files []string) ([]scannedFile, error) {
	scanned := make([]scannedFile, len(files))
	return scanned, repo.ReadHeads(ctx, side, files, markerWindow+1, func(i int, head []byte, err error) {
		scanned[i] = scannedFile{markersIn(files[i], head), len(head) > markerWindow, err}
	})
}

// scanMarkers finds the markers of a change, those that it removes too.
func (c *change) scanMarkers(ctx context.Context) (markers []Marker, scan MarkerScan, err error) {
	now, err := scanFiles(ctx, c.after, c.files)
	if err != nil {
		return nil, scan, err
	}
	var earlier []string
	for i, file := range c.files {
		markers = append(markers, now[i].markers...)
		absent := errors.Is(now[i].err, fs.ErrNotExist)
		switch {
		case absent:
			scan.AbsentPaths = append(scan.AbsentPaths, file)
		case now[i].err != nil:
			scan.UnreadablePaths = append(scan.UnreadablePaths, file)
		case now[i].truncated:
			scan.TruncatedPaths = append(scan.TruncatedPaths, file)
		}
		if c.before != nil && (absent || c.base != nil) {
			earlier = append(earlier, file)
		}
	}
	scan.TotalCandidates = len(c.files)
	scan.Counts.Absent, scan.Counts.Unreadable = len(scan.AbsentPaths), len(scan.UnreadablePaths)
	scan.Counts.Scanned = len(c.files) - scan.Counts.Absent - scan.Counts.Unreadable
	if len(earlier) == 0 {
		return markers, scan, nil
	}
	was, err := scanFiles(ctx, c.before, earlier)
	for i, file := range earlier {
		at, _ := slices.BinarySearch(c.files, file)
		for _, old := range was[i].markers {
			if !slices.ContainsFunc(now[at].markers, func(kept Marker) bool { return kept.id == old.id }) {
				old.Removed = true
				markers = append(markers, old)
			}
		}
	}
	return markers, scan, err
}

// markersIn reads the markers in the whole lines of a file's first
// markerWindow bytes. Source code need not be valid text, and is not refused.
func markersIn(file string, head []byte) (markers []Marker) {
	truncated := len(head) > markerWindow
	head = head[:min(len(head), markerWindow)]
	if bytes.IndexByte(head, '@') < 0 {
		return nil
	}
	decoded, _, _ := transform.Bytes(xunicode.BOMOverride(transform.Nop), head)
	if !bytes.Contains(decoded, []byte(markerWord)) {
		return nil
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n")
	if truncated { // half of "00123" is another record's id
		text = text[:strings.LastIndexByte(text, '\n')+1]
	}
	var code fences
	number, last := 0, strings.LastIndex(text, markerWord)
	for line := range strings.Lines(text) {
		number++
		if last < 0 {
			break
		}
		last -= len(line)
		if code.hide(line) {
			continue
		}
		if opener, refs, ok := strings.Cut(line, markerWord); ok && opensComment(strings.TrimSpace(opener), file) {
			markers = appendRefs(markers, Marker{Path: clip(file), Line: number}, refs)
		}
	}
	return markers
}

func opensComment(opener, file string) bool {
	switch opener {
	case "<!--", "{/*":
		return true
	case "//", "///", "//!", "/*", "/**", "*", "#", "##", "--", ";", ";;", "%", "%%", `"""`, "'''":
		return !isMarkdown(file)
	}
	return false
}

func isRefLetter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == ':' || r == '-'
}

// appendRefs reads a list of references, which only a comma continues.
func appendRefs(markers []Marker, at Marker, list string) []Marker {
	if strings.TrimLeftFunc(list, unicode.IsSpace) == list { // as in "@adrkit/core"
		return markers
	}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(strings.Replace(item, "-->", " -->", 1))
		rest := strings.TrimLeftFunc(item, isRefLetter)
		ref := strings.TrimRight(item[:len(item)-len(rest)], ":-")
		id, valid := parseRef(ref)
		if !valid {
			break
		}
		if id != "" {
			at.Ref, at.id = clip(ref), id
			markers = append(markers, at)
		}
		if rest != "" {
			break
		}
	}
	return markers
}
