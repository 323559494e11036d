package decision

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/textdiff"
)

// What a judge is shown in one call.
const (
	maxDiffBytes   = 128 << 10
	maxDiffedBytes = 2 << 20
	contextLines   = 8
)

// diffs makes each governed file's diff once, when it is first needed. The
// diff is "" for a file that cannot be shown.
type diffs map[string]func() string

func newDiffs(c *change, decisions []*Decision) diffs {
	all := diffs{}
	for _, d := range decisions {
		for _, file := range d.files() {
			if all[file] == nil {
				all[file] = sync.OnceValue(func() string { return c.diff(file) })
			}
		}
	}
	return all
}

// of joins the diffs that fit in one call, and lists the files left out.
func (all diffs) of(files []string) (joined string, unseen []string) {
	var text strings.Builder
	for _, file := range files {
		if diff := all[file](); diff == "" || text.Len()+len(diff) > maxDiffBytes {
			unseen = append(unseen, file)
		} else {
			text.WriteString(diff)
		}
	}
	if len(unseen) > 0 {
		fmt.Fprintf(&text, "(%d more governed files cannot be shown)\n", len(unseen))
	}
	return text.String(), unseen
}

func (c *change) diff(file string) string {
	before, errBefore := contentOf(c.before, file)
	after, errAfter := contentOf(c.after, file)
	isNew, isGone := errors.Is(errBefore, fs.ErrNotExist), errors.Is(errAfter, fs.ErrNotExist)
	if errBefore != nil && !isNew || errAfter != nil && !isGone || isNew && isGone {
		return ""
	}
	from, to := "a/"+file, "b/"+file
	if isNew {
		from = "/dev/null"
	} else if isGone {
		to = "/dev/null"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "--- %s\n+++ %s\n", from, to)
	switch {
	case strings.Contains(before, "\x00") || strings.Contains(after, "\x00"):
		return ""
	case before == after && c.base == nil:
		text.WriteString("(unchanged since the last commit, so this is the whole file)\n" + after + "\n")
	default:
		for _, line := range textdiff.Lines(before, after, contextLines) {
			text.WriteString(line.String() + "\n")
		}
	}
	if text.Len() > maxDiffBytes {
		return ""
	}
	return text.String()
}

// contentOf follows no symlink, which could lead to a file that must not be sent.
func contentOf(side repo.Snapshot, file string) (content string, err error) {
	if side == nil {
		return "", fs.ErrNotExist
	}
	keep := func(_ int, data []byte, fault error) {
		content, err = strings.ReplaceAll(string(data), "\r\n", "\n"), fault
		if len(data) > maxDiffedBytes {
			err = errors.New("too large to compare")
		}
	}
	failed := repo.ReadHeads(context.Background(), side, []string{file}, maxDiffedBytes+1, keep)
	return content, errors.Join(failed, err)
}
