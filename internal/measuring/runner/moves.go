package runner

import (
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/record"
)

// simulatorRule stands for the simulated user among the indexes of a case's checks.
const simulatorRule = -2

// move is one answered call of a conversation, as the journal holds it.
type move struct {
	// Index counts the conversation's earlier calls.
	Index   int              `json:"index,omitzero"`
	Session string           `json:"session"`
	Reply   *record.Response `json:"reply"`
	Config  record.Values    `json:"config,omitzero"`
}

// addMove keeps a call for a conversation that may turn out unfinished.
func (m *earlierCalls) addMove(e *entry) {
	known := m.unfinished[e.slot]
	switch {
	case e.Move.Index < 0 || e.Move.Index > len(known): // a line before it was lost
	case e.Move.Reply == nil || e.Move.Reply.Output == nil:
	case e.Move.Reply.Redacted: // no conversation goes on from a reply that lost a secret
		delete(m.unfinished, e.slot)
	case m.unfinished == nil:
		m.unfinished = map[slot][]*entry{e.slot: {e}}
	default:
		m.unfinished[e.slot] = append(known[:e.Move.Index], e)
	}
}

// endMoves forgets a conversation's calls once it has a sample. After a call that
// got no answer it can still go on, but not after one whose answer was of no use.
func (m *earlierCalls) endMoves(at slot, taken *sample) {
	if taken.Failure == nil || taken.Failure.Kind != record.ErrorRaised {
		delete(m.unfinished, at)
	}
}

// callsDue bounds the calls that a sample still needs before any check, a tool loop's further rounds aside.
func (m *earlierCalls) callsDue(c *check.Case, at slot) (target, simulator int) {
	target = c.MostTurns()
	if c.Simulation != nil {
		simulator = c.Simulation.MaxTurns
	}
	for _, known := range m.unfinished[at] {
		if known.Rule == simulatorRule {
			simulator--
		} else {
			target--
		}
	}
	// The target is opened only if a call to it is due, and a tool loop may have used more than its share.
	return max(1, target), max(0, simulator)
}
