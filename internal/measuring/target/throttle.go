package target

import (
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	// While a server answers 429 it is asked again after a seventh of the time so far, within
	// these bounds. So the wait never much outlasts the quota, whatever its period.
	shortestPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	pauseDivisor                = 7
)

// throttle decides when each request to a server is sent. It keeps within the quotas that
// the server's headers state, pauses after a 429, and finds how many calls may be in flight.
type throttle struct {
	// turn is held by the one request that goes next, and changed wakes it.
	turn, changed chan struct{}

	mu sync.Mutex
	// window is how many calls may be in flight. Each success adds one, up to widest.
	inFlight, window, widest int
	sent                     int
	quotas                   [len(knownQuotas)]quota
	// notBefore holds back the next request. After a 429, gap spaces those that follow, and halves with each.
	notBefore time.Time
	gap       time.Duration
	// spacing starts at the pace that the server last kept up, and shrinks by a quarter with each request.
	spacing time.Duration
	stall   stall
}

// stall is a series of 429s with no accepted request between them.
type stall struct {
	since time.Time
	// last is the number of its latest request.
	last int
	// length is until the next request may go, and earlier holds that of the two stalls before.
	length  time.Duration
	earlier [2]time.Duration
}

// ticket is a request that was let through.
type ticket struct {
	number int
	sent   time.Time
}

func newThrottle(window, widest int) *throttle {
	return &throttle{turn: make(chan struct{}, 1), changed: make(chan struct{}, 1), window: window, widest: widest}
}

// admit waits until a request may be sent. Requests go in the order in which they came.
func (t *throttle) admit(ctx context.Context) (ticket, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		admitted, wait := t.tryAdmit()
		if wait == 0 {
			return admitted, nil
		}
		select {
		case <-time.After(wait):
		case <-t.changed:
		case <-ctx.Done():
		}
	}
	return ticket{}, context.Cause(ctx)
}

func (t *throttle) tryAdmit() (_ ticket, wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.inFlight >= t.window {
		return ticket{}, time.Hour
	}
	now := time.Now()
	wait = t.notBefore.Sub(now)
	for i := range t.quotas {
		wait = max(wait, t.quotas[i].allowsAt(t.sent+1).Sub(now))
	}
	if wait > 0 {
		return ticket{}, wait
	}
	t.inFlight++
	t.sent++
	t.gap /= 2
	t.spacing = t.spacing * 3 / 4
	if gap := max(t.gap, t.spacing); gap >= time.Millisecond {
		t.notBefore = now.Add(gap)
	}
	return ticket{t.sent, now}, 0
}

// observe reads the quotas in the headers of a response.
func (t *throttle) observe(request ticket, response *http.Response) {
	t.update(func() {
		for i := range t.quotas {
			t.quotas[i].read(&knownQuotas[i], response, request)
		}
	})
}

// succeeded, failed or limited ends each request.
func (t *throttle) succeeded() {
	t.update(func() {
		t.inFlight--
		t.window = min(t.window+1, t.widest)
	})
}

func (t *throttle) failed(overloaded bool) {
	t.update(func() {
		t.inFlight--
		if overloaded {
			t.window = max(1, t.window/2)
		}
	})
}

// limited takes a 429, and says for how long the server has accepted nothing.
func (t *throttle) limited(request ticket, retryAfter time.Duration) (stalled time.Duration) {
	t.update(func() {
		now, s := time.Now(), &t.stall
		if s.since.IsZero() || request.number > s.last+1 && request.sent.After(s.since) {
			t.spacing = 0
			if s.length > 0 && s.length <= longestPause { // else the quota came back at once, and is best used at once
				t.spacing = min(now.Sub(s.since)/time.Duration(request.number-s.last-1), longestPause)
			}
			*s = stall{since: now, earlier: [2]time.Duration{s.length, s.earlier[0]}}
			// Those still in flight are what the server is willing to serve at once.
			t.window = min(t.window, max(t.inFlight, t.window/2))
		}
		t.inFlight--
		s.last, stalled = max(s.last, request.number), now.Sub(s.since)
		// Stalls of a steady quota are alike, so most of that time passes without asking.
		expected := min(s.earlier[0], s.earlier[1]) * 3 / 4
		pause := min(max(stalled/pauseDivisor, expected-stalled, shortestPause), longestPause)
		pause = max(pause, retryAfter, t.notBefore.Sub(now))
		t.notBefore, t.gap, s.length = now.Add(pause), min(pause, longestPause), stalled+pause
	})
	return stalled
}

func (t *throttle) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	select {
	case t.changed <- struct{}{}:
	default:
	}
}
