package repo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// blobIDs returns the id that `git add` would give each file.
func (d *disk) blobIDs(files []diskFile) ([]ID, error) {
	ids := make([]ID, len(files))
	err := onEveryCore(len(files), func(i int) (err error) {
		ids[i], err = d.unconvertedID(files[i])
		return err
	})
	var converted []string
	for i, id := range ids {
		if id == "" {
			converted = append(converted, files[i].path)
		}
	}
	if err != nil || len(converted) == 0 {
		return ids, err
	}
	fromGit, err := d.convertedIDs(converted)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		if ids[i] != "" {
			continue
		}
		e := entryAt(fromGit, f.path)
		if e == nil {
			return nil, fmt.Errorf("git will not stage a file named %s; rename it", f.path)
		}
		ids[i] = e.id
	}
	return ids, nil
}

// unconvertedID returns "" for a file whose content git would convert.
func (d *disk) unconvertedID(f diskFile) (_ ID, err error) {
	mode, rule := d.modeOf(f), never
	switch {
	case f.isSparse():
		return f.entry.id, nil
	case mode == ModeSubmodule:
		return d.submoduleID(f)
	case d.isUntouched(f):
		return f.entry.id, nil
	case mode.isRegular():
		rule, err = d.conversionOf(f.path)
		if err != nil || rule == always {
			return "", err
		}
	}
	id, seen, err := d.hashFile(f)
	if seen.cr && (rule == ifCR || rule == ifTextIsCR && !seen.nul) {
		return "", err
	}
	return id, err
}

// lineEndSigns are the bytes that decide whether line ends are converted.
type lineEndSigns struct{ cr, nul bool }

func (t *lineEndSigns) Write(p []byte) (int, error) {
	t.cr = t.cr || bytes.IndexByte(p, '\r') >= 0
	t.nul = t.nul || bytes.IndexByte(p, 0) >= 0
	return len(p), nil
}

func conversionOn(path string) string { return "a filter or line-end conversion (on " + path + ")" }

// hashFile hashes a file as it is on disk. One that grows meanwhile, such as a
// log, is hashed as it was when it was opened.
func (d *disk) hashFile(f diskFile) (id ID, seen lineEndSigns, err error) {
	file, err := d.openFile(f)
	if err != nil {
		return "", seen, err
	}
	defer file.Close()
	h := d.hash.start(plumbing.BlobObject, file.size)
	_, err = io.Copy(io.MultiWriter(h, &seen), io.LimitReader(file, file.size))
	return idOfSum(h), seen, err
}

func (d *disk) submoduleID(f diskFile) (ID, error) {
	if f.entry != nil && !d.isRepository(f.path) {
		return f.entry.id, nil
	}
	sub, err := openAt(d.abs(f.path))
	if err != nil {
		return "", err
	}
	defer sub.Close()
	head, err := sub.Head()
	if err != nil {
		return "", err
	}
	// Not isDirty: the application also reads what git status was told to pass over.
	everything := Selection{Roots: []string{"."}}
	committed, err := sub.At(head).Files(everything)
	if err != nil {
		return "", err
	}
	files, err := sub.Worktree().Files(everything)
	if err != nil || head != "" && slices.Equal(files, committed) {
		return head, err
	}
	digest := d.hash.New()
	for _, file := range files {
		fmt.Fprintf(digest, "%o %s %s\x00", file.Mode, file.Blob, file.Path)
	}
	return idOfSum(digest), nil
}

// convertedIDs asks git which blobs the files would become. It stages them in
// a scratch index, because `git hash-object` does not know the rule that line
// ends are left alone in a file that was staged with CRLF.
func (d *disk) convertedIDs(paths []string) ([]indexEntry, error) {
	slices.Sort(paths)
	var staged strings.Builder
	for _, e := range d.index.entries {
		_, wanted := slices.BinarySearch(paths, e.path)
		if wanted || path.Base(e.path) == ".gitattributes" {
			fmt.Fprintf(&staged, "%o %s %d\t%s\x00", e.stat.mode, e.id, e.flags&stageBits>>12, e.path)
		}
	}
	dir, err := os.MkdirTemp("", "digline-index-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	update := func(stdin string, options ...string) error {
		_, err := d.repo.git(context.Background(), gitCall{
			because: conversionOn(paths[0]),
			args: append([]string{
				"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.safecrlf=false",
				"-c", "core.fsmonitor=", "-c", "core.ignoreStat=false", "-c", "core.hooksPath=" + dir,
				"update-index", "--add", "--replace", "-z",
			}, options...),
			env:   []string{"GIT_INDEX_FILE=" + under(dir, "index")},
			stdin: stdin,
		})
		return err
	}
	if err := update(staged.String(), "--index-info"); err != nil {
		return nil, err
	}
	if err := update(strings.Join(paths, "\x00")+"\x00", "--info-only", "--stdin"); err != nil {
		return nil, err
	}
	scratch, err := d.repo.readIndex(under(dir, "index"))
	if err != nil {
		return nil, err
	}
	return scratch.entries, nil
}
