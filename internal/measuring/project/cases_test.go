//go:build unix

package project

import (
	"slices"
	"testing"

	"github.com/digline/digline-go/internal/testkit/gittest"
)

func TestCasesAreHeldOnlyForThoseWhoAsk(t *testing.T) {
	g := gittest.New(t)
	g.Write("suite.toml", "[suite]\nname = 's'\ncases = 'cases.jsonl'\n[target]\ntype = 'command'\ncommand = ['cat']\n"+
		"[[assertions]]\ntype = 'contains'\nneedle = 'x'\n")
	g.Write("cases.jsonl", `{"id":"a","vars":{"q":"one"}}`+"\n"+`{"id":2,"vars":{"q":"two"}}`)
	p, err := Open(Options{Suite: g.Path("suite.toml")})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()

	bare, err := p.TreeWithoutCases()
	if err != nil {
		t.Fatal(err)
	}
	if ids := slices.Collect(bare.CaseIDs()); bare.Suite.Cases != nil || !slices.Equal(ids, []string{"a", "2"}) {
		t.Errorf("it holds %d cases, and the ids %q", len(bare.Suite.Cases), ids)
	}
	if file, line := p.Places()("2"); file != "cases.jsonl" || line != 2 {
		t.Errorf("case 2 is at %s:%d", file, line)
	}
	if written := p.WrittenCases(map[string]bool{"2": true}); len(written) != 1 || written["2"].Vars["q"] != "two" {
		t.Errorf("got %v, want case 2 in full", written)
	}

	shared, _ := p.Tree()
	draft, err := p.Begin()
	if err != nil {
		t.Fatal(err)
	}
	if inputs, _ := bare.Inputs(); inputs.Digest() != draft.Inputs.Digest() {
		t.Errorf("the inputs are %v without the cases, and %v with them", inputs, draft.Inputs)
	}
	draft.Tree.Suite.DropTexts()
	again, _ := p.Tree()
	if shared.Suite.Cases[0].Vars["q"] != "one" || again.Suite.Cases[0].Vars["q"] != "one" {
		t.Error("a run dropped the texts of cases that others hold")
	}
}
