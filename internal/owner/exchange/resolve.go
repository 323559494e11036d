package exchange

import (
	"fmt"
	"slices"

	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/owner/names"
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
	for _, token := range tokens {
		row, held := rows.Lookup(token)
		if !held {
			return nil, fmt.Errorf("the name table of suite %s has no token %q: it was erased, or is another table's; type `digline names` to see the rows", p.Store.Suite, words.Clip(token, 40))
		}
		name := Name{Row: row}
		if i := slices.IndexFunc(tree.Suite.Cases, func(c suite.Case) bool { return c.ID == row.Text }); i >= 0 && row.Kind == names.CaseID {
			name.Case = &tree.Suite.Cases[i]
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
