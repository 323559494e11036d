//go:build unix

package main

import (
	"math/rand/v2"
	"strconv"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// replayModel is how a simulated application meets its recordings. The zero value has no replay.
type replayModel struct {
	// newEvery gives every so-manyth case a new request after the baseline.
	newEvery int
	// unseen is the chance that something which the gateway does not see decides an answer.
	unseen float64
	// variants is among how many requests the application picks by chance, as a retriever with ties does.
	variants int
}

// request is what a recording is matched by.
type request struct {
	call    llm.CallID
	variant int
	edited  bool
}

// recordings stands in for the gateway. A reply is the seed of the chance behind an answer.
type recordings struct {
	replies map[request]uint64
	digests record.Calls
}

// ask gives the chance that decides one answer.
func (a *application) ask(index int, call llm.CallID) *rand.Rand {
	if a.replay.newEvery == 0 {
		a.calls++
		return a.random
	}
	asked := request{call, a.random.IntN(max(1, a.replay.variants)), a.changed && index%a.replay.newEvery == 0}
	if a.replies == nil {
		a.replies = map[request]uint64{}
	}
	reply, recorded := a.replies[asked]
	if !recorded {
		a.calls++
		reply = a.random.Uint64()
		a.replies[asked] = reply
	}
	a.digests.Set(call.Case, call.Sample, strconv.FormatUint(reply, 16))
	if a.random.Float64() < a.replay.unseen {
		return a.random
	}
	return rand.New(rand.NewPCG(reply, 0))
}
