package names

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/testkit/gittest"
	"github.com/digline/digline-go/ledger"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOneOwnerMintsOneTokenForEachTextAndGitSeesNone(t *testing.T) {
	r := gittest.New(t)
	store := must(gitstore.Open(r.Dir, gitstore.Layout{Root: ".", Tenant: "acme", Suite: "mail"}))
	table := must(Own(store))
	if _, err := Own(store); err == nil || !strings.Contains(err.Error(), "another digline owns") {
		t.Fatalf("a second owner: %v", err)
	}
	var g parallel.Group
	tokens := make([]string, 20)
	for i := range tokens {
		g.Go(func() error {
			return table.Update(func(rows *Rows) error {
				tokens[i] = rows.Mint(CaseID, fmt.Sprint(i%2))
				return store.Apply(rows.Edits()...)
			})
		})
	}
	if err := g.Wait(); err != nil || table.Close() != nil {
		t.Fatal(err)
	}
	rows := must(Read(store))
	for i, token := range tokens {
		if row, _ := rows.Lookup(token); row.Text != fmt.Sprint(i%2) || len(rows.All()) != 2 {
			t.Errorf("%s is %+v of %d rows", token, row, len(rows.All()))
		}
	}
	if status := r.Git("status", "--porcelain"); status != "" {
		t.Errorf("git sees %s", status)
	}
	_ = must(Own(store)).Close()
}

func written(rows *Rows) []byte {
	var data bytes.Buffer
	if err := rows.Edits()[0].Content(&data); err != nil {
		panic(err)
	}
	return data.Bytes()
}

func emptyRows() *Rows {
	return &Rows{ID: ledger.NewToken(), tokens: map[name]string{}, changed: true}
}

func TestAnyTextKeepsItsTokenUntilItIsErased(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, text := emptyRows(), rapid.String().Draw(t, "text")
		kept, gone := rows.Mint(Group, text), rows.Mint(CaseID, text)
		rows.Erase(Row{Token: gone, Kind: CaseID, Text: text})
		read := must(parse("table", written(rows)))
		if read.ID != rows.ID || read.Mint(Group, text) != kept || read.Edits() != nil || bytes.Contains(written(rows), []byte(gone)) || read.Mint(CaseID, text) == gone {
			t.Fatalf("%s", written(rows))
		}
	})
}

func FuzzParse(f *testing.F) {
	rows := emptyRows()
	rows.Mint(Approver, "reviewer")
	f.Add(written(rows))
	f.Add(append(written(rows), written(rows)...))
	f.Add([]byte(`{"name_table_version":2}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		rows, err := parse("table", data)
		if err != nil {
			return
		}
		for _, row := range rows.All() {
			if found, _ := rows.Lookup(rows.Token(row.Kind, row.Text)); found != row {
				t.Fatalf("%+v resolves to %+v", row, found)
			}
		}
	})
}
