package evidence

import (
	"slices"
	"testing"
)

func TestNamesThatYAMLReadsAsNumbersOrNothingAreText(t *testing.T) {
	a := &Archive{top: t.TempDir(), folder: "evidence"}
	for _, id := range []string{"12", "007", "1e3", "0x10", "1_000", "null", "true", "2024-01-05"} {
		if _, err := a.New(id); err != nil {
			t.Fatal(err)
		}
	}
	if err := a.write("year.md", []byte("---\nformat: 1\nid: year\nkind: rule\nTitle: 2024\ntags: [2024, tax]\nrefs: 12\n---\nText\n")); err != nil {
		t.Fatal(err)
	}
	if _, err := a.Consolidate(); err != nil {
		t.Fatal(err)
	}
	corpus, err := a.Corpus()
	if err != nil {
		t.Fatal(err)
	}
	if unit, _ := corpus.Unit("year"); unit.Title != "2024" || !slices.Equal(unit.Tags, []string{"2024", "tax"}) || !slices.Equal(unit.Refs, []string{"12"}) {
		t.Errorf("got %+v", unit)
	}
}
