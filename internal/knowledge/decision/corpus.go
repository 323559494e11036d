package decision

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
)

// corpus is a set of records, sorted by id and then path.
type corpus struct {
	entries []*entry
	strays  []Finding
}

func readEntries(ctx context.Context, side repo.Snapshot, files []string) ([]*entry, error) {
	entries := make([]*entry, len(files))
	return entries, repo.ReadHeads(ctx, side, files, maxRecordBytes+1, func(i int, data []byte, err error) {
		if err == nil {
			entries[i] = parse(files[i], data)
			return
		}
		entries[i] = &entry{path: files[i], id: idOfFile(files[i])}
		entries[i].report(unreadable, "%v", err)
	})
}

func newCorpus(entries []*entry, strays []Finding) corpus {
	slices.SortFunc(entries, func(a, b *entry) int {
		return cmp.Or(strings.Compare(a.id, b.id), strings.Compare(a.path, b.path))
	})
	return corpus{entries, strays}
}

// read gives the records of the working tree.
func (l *Log) read(ctx context.Context) (corpus, error) {
	s, err := l.find(l.files)
	if err != nil {
		return corpus{}, err
	}
	entries, err := readEntries(ctx, l.files, s.records)
	if err != nil {
		return corpus{}, err
	}
	return newCorpus(entries, s.strays), nil
}

func (c corpus) has(id string) bool {
	_, found := slices.BinarySearchFunc(c.entries, id, func(e *entry, id string) int { return cmp.Compare(e.id, id) })
	return found
}

// versionOf finds what a change made of a record, or gives nil. Branches often
// pick the same number, so an untouched neighbour with its id is another record.
func (c corpus) versionOf(was *entry, changed []string) (moved *entry) {
	for _, e := range c.entries {
		if e.id != was.id || isDate(e.id) && path.Base(e.path) != path.Base(was.path) {
			continue
		}
		if e.path == was.path {
			return e
		}
		if inSet(changed, e.path) || path.Dir(e.path) != path.Dir(was.path) {
			moved = e
		}
	}
	return moved
}

// folderPatterns finds the patterns that name a folder, and so none of its files.
func (c corpus) folderPatterns(holdsFiles func(folder string) bool) (found []Finding) {
	for _, e := range c.entries {
		for _, a := range e.affects {
			i := slices.IndexFunc(a.globs, func(glob string) bool { return isLiteral(glob) && holdsFiles(glob) })
			if i >= 0 {
				found = append(found, Finding{
					Rule: ruleBadPattern, Severity: Warn, Path: e.path, ID: e.id, Field: "affects", Pattern: a.pattern,
					Message: quote(a.globs[i]) + " is a folder, and matches none of its files: end it with /**",
				})
			}
		}
	}
	return found
}

// findings gives what is wrong with each record and between them.
func (c corpus) findings() (all []Finding) {
	for i, e := range c.entries {
		own := entry{path: e.path, findings: slices.Clip(e.findings)}
		for _, neighbour := range c.entries[max(0, i-1):min(i+2, len(c.entries))] {
			if neighbour != e && neighbour.id == e.id && !isDate(e.id) {
				clash := Finding{Rule: "unique-id", Severity: Error, Field: "id"}
				own.report(clash, "%s is also the id of %s; renumber one of them", e.id, neighbour.path)
				break
			}
		}
		for _, to := range e.links {
			if !c.has(to.id) {
				dangling := Finding{Rule: "dangling-" + to.field, Severity: Error, Field: to.field, Line: to.line}
				own.report(dangling, "%s names %s, and there is no such record", to.field, to.id)
			}
		}
		for _, finding := range own.findings {
			finding.ID = e.id
			all = append(all, finding)
		}
	}
	all = append(all, c.strays...)
	sortFindings(all)
	return all
}

// Lint is what is wrong with a log.
type Lint struct {
	Checked  int       `json:"checked"`
	Findings []Finding `json:"findings"`
}

// Failed reports whether a finding is an error.
func (l *Lint) Failed() bool { return slices.ContainsFunc(l.Findings, Finding.isError) }

// Lint checks every record of the working tree.
func (l *Log) Lint(ctx context.Context) (*Lint, error) {
	c, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	findings := append(c.findings(), c.folderPatterns(func(folder string) (holds bool) {
		// Not IsDir: a submodule is a folder that changes as one file. What cannot be listed is no finding.
		_, _ = l.files.Files(repo.Selection{Roots: []string{folder}, Keep: func(file string) bool {
			holds = holds || strings.HasPrefix(file, folder+"/")
			return false
		}})
		return holds
	})...)
	sortFindings(findings)
	return &Lint{len(c.entries), findings}, nil
}
