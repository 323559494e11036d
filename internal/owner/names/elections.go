package names

import (
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/ledger"
)

// Elect marks the token of a case as the one under which its election is exported.
func (r *Rows) Elect(caseID string) {
	token := r.Mint(CaseID, caseID)
	for i, row := range slices.Backward(r.rows) {
		if row.Token == token {
			r.rows[i].Elected, r.changed = true, true
			return
		}
	}
}

// Tokenize gives the elections under their tokens, less those whose token was
// erased. Its edits must be applied together with the rows'.
//
// An election gets a token once: at the review page or, if it was made from a
// log, here. Since an erasure leaves no mark, a file lists all of the latter.
func (r *Rows) Tokenize(
	store *gitstore.Store, elections []ledger.Election,
) (exported []ledger.Election, edits []gitstore.Edit, _ error) {
	file := fileOf(store.Layout, ".minted")
	data, err := store.ReadFile(file)
	if err != nil {
		return nil, nil, err
	}
	ids, minted := strings.Fields(string(data)), map[string]bool{}
	for _, id := range ids {
		minted[id] = true
	}
	for _, election := range elections {
		if election.Approver.Token == "" && !minted[election.CaseID] {
			r.Elect(election.CaseID)
			ids = append(ids, election.CaseID)
		}
	}
	if len(ids) > len(minted) {
		edits = append(edits, gitstore.Replace(file, []byte(strings.Join(ids, "\n")+"\n")))
	}
	tokens := map[string]string{}
	for _, row := range r.rows {
		if row.Elected {
			tokens[row.Text] = row.Token
		}
	}
	for _, election := range elections {
		election.CaseID = tokens[election.CaseID]
		if election.CaseID != "" {
			exported = append(exported, election)
		}
	}
	return exported, edits, nil
}
