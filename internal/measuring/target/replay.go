package target

import (
	"context"
	"errors"
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/replay"
)

// around paces a call to an application. Under replay it is not known before
// whether the call will use any quota, so the wait comes after one that did.
func (p pace) around(ctx context.Context) (afterCall func(), err error) {
	session := replay.SessionOf(ctx)
	if session == nil {
		return func() {}, p.wait(ctx)
	}
	return func() {
		if !session.AllReplayed() && !session.Refused() {
			_ = p.wait(ctx)
		}
	}, nil
}

// recorded looks for a recording of a request, as it is or with any fallbacks from the first on.
// It waits for no quota. It gives a nil completion and no error when there is none.
func (m *model) recorded(ctx context.Context, request llm.Request, first int) (*Completion, time.Duration, error) {
	start := time.Now()
	completion, err := m.client.Complete(replay.RecordedOnly(ctx), &request)
	if err == nil {
		return completion, time.Since(start), nil
	}
	if !errors.Is(err, replay.ErrNew) {
		return nil, 0, &m.server.diagnose(ctx, err).Fault
	}
	// The rejection that led to a fallback was an error, and so was not recorded.
	for i := first; i < len(fallbacks); i++ {
		if !fallbacks[i].applies(m, &request) {
			continue
		}
		changed := request
		fallbacks[i].change(m, &changed)
		completion, elapsed, err := m.recorded(ctx, changed, i+1)
		if completion != nil || err != nil {
			return completion, elapsed, err
		}
	}
	return nil, 0, nil
}

// hasUnreadRequest reports whether a process has yet to read the request that it was sent.
func (c *process) hasUnreadRequest() bool {
	for c.running() {
		// Read before the pipe is, so that an empty pipe then means that the child has had all of it.
		wrote := c.wrote.Load()
		if hasData(c.childStdin) {
			return true
		}
		if wrote {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return false
}
