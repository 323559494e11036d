package verify

import (
	"slices"

	"github.com/digline/digline-go/register"
)

// signedBy checks a line against the approvers who govern it.
type signedBy func(*register.Entry) register.Standing

// findChain gives the shortest chain of lines from one content to another, or
// nil. A chain whose signatures all count is preferred to any other.
func findChain(lines []*register.Entry, from, to string, verify signedBy) []Approval {
	chain := approvalsOf(shortestPath(lines, from, to), verify)
	if kind, _ := signatureFault(chain); kind == "" {
		return chain
	}
	unsigned := func(line *register.Entry) bool { return !verify(line).Counts() }
	counting := slices.DeleteFunc(slices.Clone(lines), unsigned)
	if path := shortestPath(counting, from, to); path != nil {
		return approvalsOf(path, verify)
	}
	return chain
}

func approvalsOf(lines []*register.Entry, verify signedBy) []Approval {
	var approvals []Approval
	for _, line := range lines {
		approvals = append(approvals, Approval{Line: line, Signature: verify(line)})
	}
	return approvals
}

func shortestPath(lines []*register.Entry, from, to string) []*register.Entry {
	next := leadingTo(lines, to)
	var path []*register.Entry
	for line := next[from]; line != nil; line = next[line.Transition.To] {
		path = append(path, line)
	}
	return path
}

// leadingTo holds every content from which the lines lead to target, each with
// its first line on the way. The target itself has none.
func leadingTo(lines []*register.Entry, target string) map[string]*register.Entry {
	arriving := map[string][]*register.Entry{}
	for _, line := range lines {
		arriving[line.Transition.To] = append(arriving[line.Transition.To], line)
	}
	next := map[string]*register.Entry{target: nil}
	for queue := []string{target}; len(queue) > 0; queue = queue[1:] {
		for _, line := range arriving[queue[0]] {
			if _, seen := next[line.Transition.From]; !seen {
				next[line.Transition.From] = line
				queue = append(queue, line.Transition.From)
			}
		}
	}
	return next
}

// lineage holds a baseline and those that it replaced, one promotion after another.
func lineage(lines []*register.Entry, digest string) map[string]*register.Entry {
	otherAct := func(line *register.Entry) bool { return line.Act != register.Promotion }
	return leadingTo(slices.DeleteFunc(slices.Clone(lines), otherAct), digest)
}

// firstChain gives the chain that leads to a suite's first approved baseline
// from wherever it starts: no line accounts for what came before.
func firstChain(lines []*register.Entry, to string, verify signedBy) []Approval {
	reaching := leadingTo(lines, to)
	for _, line := range lines {
		if start := line.Transition.From; reaching[start] != nil {
			return findChain(lines, start, to, verify)
		}
	}
	return nil
}
