package exchange

import (
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/owner/names"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// Name is a row of the name table.
type Name struct {
	names.Row
	// Case is nil unless the row names a case that the suite holds.
	Case *suite.Case
}

// Resolve gives the row of each token or, for none, every row.
func Resolve(p *project.Project, tokens ...string) ([]Name, error) {
	rows, err := names.Read(p.Store)
	if err != nil {
		return nil, err
	}
	return resolve(p, rows, tokens)
}

func resolve(p *project.Project, rows *names.Rows, tokens []string) (found []Name, _ error) {
	tree, err := p.Tree()
	if err != nil {
		return nil, err
	}
	if len(tokens) == 0 {
		for _, row := range rows.All() {
			found = append(found, Name{Row: row})
		}
	}
	cases := capture.CasesByID(tree.Suite)
	for _, token := range tokens {
		row, held := rows.Lookup(token)
		if !held {
			return nil, remedy.Errorf("the name table of suite %s has no token %q: "+
				"it was erased, or is another table's; type %s to see the rows",
				p.Store.Suite, words.Clip(token, 40), remedy.Names)
		}
		name := Name{Row: row}
		if row.Kind == names.CaseID {
			name.Case = cases[row.Text]
		}
		found = append(found, name)
	}
	return found, nil
}

// Erase removes the row of one token, once show has shown it without an error.
func Erase(p *project.Project, token string, show func([]Name) error) error {
	if _, err := Resolve(p, token); err != nil {
		return err
	}
	table, err := names.Own(p.Store)
	if err != nil {
		return err
	}
	defer table.Close()
	return table.Update(func(rows *names.Rows) error {
		found, err := resolve(p, rows, []string{token})
		if err == nil {
			err = show(found)
		}
		if err != nil {
			return err
		}
		rows.Erase(found[0].Row)
		return p.Store.Apply(rows.Edits()...)
	})
}
