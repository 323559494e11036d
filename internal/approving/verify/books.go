package verify

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/register"
)

// Books are compared as sets of lines, since a union merge may reorder or
// repeat them. A torn line was never a record, so it may be deleted.

func (c *storeCheck) verifyLedger(file string) {
	held := map[string]bool{}
	for _, line := range register.Lines(c.read(c.new, file)) {
		held[string(line)] = true
	}
	for _, s := range c.kept {
		for number, line := range register.Lines(c.read(s, file)) {
			if !held[string(line)] && jsontext.Value(line).IsValid() {
				c.report(rewritten(LedgerRewritten, gitstore.Layout{Root: c.root}, file, number))
				return
			}
		}
	}
}

func rewritten(kind Kind, layout gitstore.Layout, file string, number int) Change {
	book := "register"
	if kind == LedgerRewritten {
		book = "ledger"
	}
	return Change{Path: file, Layout: layout}.as(kind,
		fmt.Sprintf("the %s %s was rewritten: line %d was edited or removed", book, file, number),
		fmt.Sprintf("a %s is append-only, so put the line back: `git log -p -- %s` shows it",
			book, words.ShellPaths(file)))
}

// dropped lists the lines that the new register has lost. A merge follows a
// parent that rolled back, so it may lose a transition which that parent lacks.
func (c *storeCheck) dropped(file string) []parsedLine {
	held := map[string]bool{}
	for _, line := range c.book(c.new, file) {
		held[line.text] = true
	}
	var dropped []parsedLine
	holders := map[string]int{}
	for i, s := range c.kept {
		for _, line := range c.book(s, file) {
			if line.entry == nil || held[line.text] || line.entry.Transition != nil && holders[line.text] != i {
				continue
			}
			holders[line.text]++
			if line.entry.Transition == nil || holders[line.text] == len(c.kept) {
				dropped = append(dropped, line)
			}
		}
	}
	return dropped
}

// reportDamage reports the first new line of a register that cannot be read.
func (c *storeCheck) reportDamage(layout gitstore.Layout, file string) {
	for _, line := range c.book(c.new, file) {
		inherited := func(s *side) bool {
			return slices.ContainsFunc(c.book(s, file), func(old parsedLine) bool { return old.text == line.text })
		}
		if line.cause != nil && !slices.ContainsFunc(c.kept, inherited) {
			c.report(Change{Path: file, Layout: layout}.as(Damaged,
				fmt.Sprintf("%s:%d is not a register line: %v", file, line.number, line.cause), "delete that line"))
			return
		}
	}
}

// fresh lists a suite's transitions that the given sides have not seen. Only
// these approve anything: a line that a side holds, or has withdrawn, is spent.
func (c *storeCheck) fresh(layout gitstore.Layout, file string, seenBy ...*side) []*register.Entry {
	spent := Spent(c.entries(file, seenBy...))
	lines := transitionsOf(layout, c.entries(file, c.new, c.later))
	return slices.DeleteFunc(lines, func(entry *register.Entry) bool { return spent[entry.ID()] })
}

// Spent holds the IDs of the entries and of the lines that they withdraw.
func Spent(entries []*register.Entry) map[string]bool {
	spent := map[string]bool{}
	for _, entry := range entries {
		spent[entry.ID()] = true
		for _, id := range entry.Withdraws {
			spent[id] = true
		}
	}
	return spent
}

// transitionsOf keeps the lines that change a suite's baseline or, without a Suite, the approvers.
func transitionsOf(layout gitstore.Layout, entries []*register.Entry) []*register.Entry {
	ofStore := layout.Suite == ""
	return slices.DeleteFunc(entries, func(entry *register.Entry) bool {
		return entry.Transition == nil || entry.Tenant != layout.Tenant || entry.Suite != layout.Suite ||
			(entry.Act == register.ApproversChange) != ofStore
	})
}
