package evidence

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/input"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

// parsed is a valid unit file.
type parsed struct {
	Unit Unit
	// Hash is the unit's, and FileHash that of the bytes it was read from.
	Hash, FileHash string
	// Terms is what search matches, each followed by a space. It is empty until the unit is indexed.
	Terms string
	// part is the file of the snapshot that it was read from, if any.
	part string
}

func (a *Archive) parse(id string, data []byte) (*parsed, []Problem) {
	unit, problems := a.parseUnit(a.named(unitFile(id)), id, data)
	if problems != nil {
		return nil, problems
	}
	return &parsed{Unit: unit, Hash: unit.hash(), FileHash: hashOf(data)}, nil
}

// contents is what the files of an archive hold, by id.
type contents struct {
	// units holds nil for a file that is not valid.
	units map[string]*parsed
	// ids is the keys of units, in order.
	ids                 []string
	acquired, conflicts map[string]string
	problems            []Problem
	// unreadable is the files that are in none of the above.
	unreadable []Problem
}

func isMarkdown(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".md" || extension == ".markdown"
}

// isIgnored reports a file that is nobody's attempt at a unit or a draft.
func isIgnored(name string) bool {
	base := path.Base(name)
	hidden := strings.Contains("/"+name, "/.") || strings.HasPrefix(base, "~$") // an office program's lock
	return hidden || strings.EqualFold(base, "README.md") || !isMarkdown(strings.TrimSuffix(name, ".txt"))
}

// readContents reads the named files. One whose bytes are those of a known unit is not parsed again.
func (a *Archive) readContents(files repo.Snapshot, names []string, known []*parsed) (*contents, error) {
	c := &contents{units: map[string]*parsed{}, acquired: map[string]string{}, conflicts: map[string]string{}}
	knownByID := make(map[string]*parsed, len(known))
	for _, unit := range known {
		knownByID[unit.Unit.ID] = unit
	}
	texts := map[string]map[string]string{sourcesFolder + "/": c.acquired, conflictsFolder + "/": c.conflicts}
	paths := make([]string, 0, len(names))
	for _, name := range names {
		switch dir, base := path.Split(name); {
		case isIgnored(name):
		case dir != "" && texts[dir] == nil:
			c.problems = append(c.problems, problemIn(a.named(name),
				"a unit cannot lie in a subfolder: move it up into %s, or a draft out of it", a.folder))
		case !isID(strings.TrimSuffix(base, ".md")):
			c.problems = append(c.problems, problemIn(a.named(name),
				"rename it to its id, which is %s, followed by .md", idRule))
		default:
			paths = append(paths, a.folder+"/"+name)
			if dir == "" {
				c.ids = append(c.ids, strings.TrimSuffix(base, ".md"))
			}
		}
	}
	slices.Sort(c.ids)
	var mu sync.Mutex
	err := repo.ReadHeads(context.Background(), files, paths, maxFileBytes+1, func(i int, data []byte, err error) {
		dir, base := path.Split(paths[i][len(a.folder)+1:])
		id := strings.TrimSuffix(base, ".md")
		unit := knownByID[id]
		var problems []Problem
		var text string
		if err == nil && dir != "" {
			text, err = input.Text(data)
		} else if unit == nil || unit.FileHash != hashOf(data) {
			unit, problems = a.parse(id, data)
		}
		mu.Lock()
		defer mu.Unlock()
		switch {
		case err != nil:
			c.unreadable = append(c.unreadable, problemIn(paths[i], "cannot be read: %v", err))
		case dir != "":
			texts[dir][id] = text
		default:
			c.units[id], c.problems = unit, append(c.problems, problems...)
		}
	})
	if c.unreadable != nil {
		err = problemsError(sorted(c.unreadable), "make each a plain, readable file; none was taken for deleted")
	}
	return c, err
}

func sorted(problems []Problem) []Problem {
	byPlace := func(a, b Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) }
	slices.SortStableFunc(problems, byPlace)
	return problems
}

// list names the working files. It asks the disk and not git, which passes over
// what is ignored or unreadable: such a file would be taken for a deleted one.
func (a *Archive) list() (names, leftovers []string, err error) {
	err = fs.WalkDir(os.DirFS(a.onDisk(".")), ".", func(name string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s cannot be read, and no unit was taken for deleted: %w", a.named(name), err)
		case strings.HasPrefix(file.Name(), disk.TemporaryPrefix):
			leftovers = append(leftovers, name)
		case !file.IsDir():
			names = append(names, name)
		case name != "." && strings.HasPrefix(file.Name(), "."):
			return fs.SkipDir
		case isMarkdown(name):
			names = append(names, name)
		}
		return nil
	})
	return names, leftovers, err
}

// sourceOf is "" for a unit that is absent, invalid or not imported.
func (c *contents) sourceOf(id string) string {
	if unit := c.units[id]; unit != nil {
		return unit.Unit.source()
	}
	return ""
}

// entryOf is what the manifest would hold for a valid unit.
func (c *contents) entryOf(unit *parsed) entry {
	e := entry{ID: unit.Unit.ID, Hash: unit.Hash, Source: unit.Unit.source()}
	if text, ok := c.acquired[e.ID]; ok && e.Source != "" {
		e.Acquired = hashOf([]byte(tidy(text)))
	}
	if text, ok := c.conflicts[e.ID]; ok && e.Source != "" {
		e.Conflict = hashOf([]byte(tidy(text)))
	}
	return e
}

// ChangeKind is what happened to a unit.
type ChangeKind string

// SourceChanged leaves the unit itself as it was: its source's copy or its conflict changed.
const (
	Added         ChangeKind = "added"
	Edited        ChangeKind = "edited"
	Deleted       ChangeKind = "deleted"
	SourceChanged ChangeKind = "source_changed"
)

// Change is a difference between the files and the manifest.
type Change struct {
	ID   string     `json:"id"`
	Kind ChangeKind `json:"change"`
	// File is the unit's, from the top of the working tree.
	File string `json:"file"`
	// Consolidate is the command that activates it, if Unconsolidated found it.
	Consolidate remedy.Command `json:"-"`
}

// changes lists, by id, how the files differ from a manifest.
func (c *contents) changes(m manifest, folder string) []Change {
	kinds := map[string]ChangeKind{}
	for _, was := range m {
		switch unit, present := c.units[was.ID]; {
		case !present && !was.Suppressed:
			kinds[was.ID] = Deleted
		case !present:
		case was.Suppressed:
			kinds[was.ID] = Added
		case unit == nil || unit.Hash != was.Hash:
			kinds[was.ID] = Edited
		case c.entryOf(unit) != was && kinds[was.ID] == "":
			kinds[was.ID] = SourceChanged
		}
	}
	for _, id := range c.ids { // both are in order
		for len(m) > 0 && m[0].ID < id {
			m = m[1:]
		}
		if len(m) == 0 || m[0].ID != id {
			kinds[id] = Added
		}
	}
	var changes []Change
	for _, id := range slices.Sorted(maps.Keys(kinds)) {
		changes = append(changes, Change{ID: id, Kind: kinds[id], File: path.Join(folder, unitFile(id))})
	}
	return changes
}
