package evidence

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// entry is what the manifest knows of one id.
type entry struct {
	ID   string `json:"id,omitzero"`
	Hash string `json:"hash,omitzero"`
	// Source outlives the unit, so that importing that draft again does not bring it back.
	Source string `json:"source,omitzero"`
	// Acquired and Conflict are the hashes of the source's copy, and of a newer version that awaits a decision.
	Acquired   string `json:"acquired,omitzero"`
	Conflict   string `json:"conflict,omitzero"`
	Suppressed bool   `json:"suppressed,omitzero"`
	// Format is set in the closing line alone.
	Format int `json:"format,omitzero"`
}

// manifest is sorted by id. After a merge of two changes to one unit it holds that id twice.
type manifest []entry

func byID(a, b entry) int { return cmp.Compare(a.ID, b.ID) }

func parseManifest(data []byte) (manifest, error) {
	if err := record.CheckDepth(data); err != nil {
		return nil, fmt.Errorf("its %w", err)
	}
	m := make(manifest, 0, bytes.Count(data, []byte("{")))
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, errors.New("it is not the JSON that digline wrote")
	}
	if len(m) == 0 || m[len(m)-1].Format < 1 {
		return nil, errors.New("it states no format")
	}
	if format := m[len(m)-1].Format; format > Format {
		return nil, fmt.Errorf("its format %d needs a newer digline", format)
	}
	m = m[:len(m)-1]
	for _, e := range m {
		if !isID(e.ID) || e.Suppressed != (e.Hash == "") {
			return nil, fmt.Errorf("its entry for %q is damaged", e.ID)
		}
	}
	slices.SortStableFunc(m, byID)
	return slices.Compact(m), nil
}

// encode writes JSON that stays valid under git's merges: every entry is a line
// that ends in a comma, and an empty line keeps neighbours out of one hunk.
func (m manifest) encode() []byte {
	text := append(make([]byte, 0, 80*len(m)), "[\n"...)
	for i := range m {
		line, _ := json.Marshal(&m[i]) // its texts were all read as UTF-8
		text = append(append(text, line...), ",\n\n"...)
	}
	return fmt.Appendf(text, "{\"format\":%d}\n]\n", Format)
}

// digest names the corpus: the units and nothing else.
func (m manifest) digest() string {
	text := make([]byte, 0, 32*len(m))
	for i := range m {
		text = append(text, m[i].Hash...)
	}
	return hashOf(text)
}

func (m manifest) find(id string) (entry, bool) {
	if i, found := slices.BinarySearchFunc(m, entry{ID: id}, byID); found {
		return m[i], true
	}
	return entry{}, false
}

// readManifest gives nil when nothing was ever consolidated.
func (a *Archive) readManifest() (manifest, error) {
	file := a.named(gitstore.EvidenceManifest)
	data, err := repo.ReadFile(repo.Folder(a.top), file, record.MaxDocumentBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, a.lostManifest()
	} else if err != nil {
		return nil, err
	}
	m, err := parseManifest(data)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read, as %w: %s", file, err, restore(file))
	}
	return m, nil
}

func restore(file string) string {
	return "restore it with `git restore --source HEAD " + words.ShellWord(":/"+file) + "`"
}

// lostManifest is nil unless the absent manifest is committed: without it, deleted units could come back.
func (a *Archive) lostManifest() error {
	file := a.named(gitstore.EvidenceManifest)
	if !a.isCommitted(file) {
		return nil
	}
	// Restoring the manifest alone would make lost units look deleted.
	if names, _, _ := a.list(); !slices.ContainsFunc(names, isMarkdown) {
		return fmt.Errorf("the folder %s is missing or has lost its files: %s", a.folder, restore(a.folder))
	}
	return fmt.Errorf("%s is missing: %s", file, restore(file))
}

func (a *Archive) isCommitted(file string) bool {
	if a.repo == nil {
		return false
	}
	head, err := a.repo.Head()
	if err == nil {
		_, err = a.repo.At(head).Lookup(file)
	}
	return err == nil
}

// mergeByUnion lets two branches add units whose entries fall in the same place.
// Under a filter such as Git LFS, a union would splice two pointers.
func (a *Archive) mergeByUnion() error {
	const name, line = attributesFile, "/" + gitstore.EvidenceManifest + " merge=union"
	if a.repo != nil {
		if filtered, err := a.repo.IsFiltered(a.named(gitstore.EvidenceManifest)); err != nil || filtered {
			return err
		}
	}
	if info, err := os.Lstat(a.onDisk(name)); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file: remove it", a.named(name))
	}
	data, err := os.ReadFile(a.onDisk(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if data, added := gitstore.WithAttributes(data, line); added {
		return a.write(name, data)
	}
	return nil
}
