package mockmodel

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Refill is how a Quota comes back.
type Refill string

// The ways in which servers count.
const (
	// Steady is a bucket that refills all the time.
	Steady Refill = "steady"
	// Fixed comes back whole at the end of each period.
	Fixed Refill = "fixed"
	// Sliding gives back each call's share one period after it.
	Sliding Refill = "sliding"
)

// Quota is an http.Handler that answers 429 to what is over a limit, and passes the rest on.
type Quota struct {
	Next   http.Handler
	Limit  float64
	Period time.Duration
	Refill Refill
	// Tokens counts a token for every four bytes of a request, and not requests.
	Tokens bool
	// Headers is "openai", "anthropic", "retry-after", or empty to say nothing.
	Headers string

	mu       sync.Mutex
	start    time.Time
	uses     []use
	level    float64
	levelAt  time.Time
	rejected int
}

type use struct {
	amount float64
	until  time.Time
}

// Rejected counts the 429s so far.
func (q *Quota) Rejected() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.rejected
}

func (q *Quota) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	amount, unit := 1.0, "requests"
	if q.Tokens {
		amount, unit = float64(r.ContentLength/4), "tokens"
	}
	remaining, wait, full := q.take(amount)
	set := func(name string, value any) {
		w.Header().Set(strings.Replace(name, "UNIT", unit, 1), fmt.Sprint(value))
	}
	switch q.Headers {
	case "openai":
		set("x-ratelimit-limit-UNIT", int(q.Limit))
		set("x-ratelimit-remaining-UNIT", int(remaining))
		set("x-ratelimit-reset-UNIT", full.Round(time.Millisecond))
	case "anthropic":
		set("anthropic-ratelimit-UNIT-limit", int(q.Limit))
		set("anthropic-ratelimit-UNIT-remaining", int(remaining))
		set("anthropic-ratelimit-UNIT-reset", time.Now().Add(full).UTC().Format(time.RFC3339))
	}
	if wait == 0 {
		q.Next.ServeHTTP(w, r)
		return
	}
	if q.Headers == "anthropic" || q.Headers == "retry-after" {
		set("Retry-After", math.Ceil(wait.Seconds()))
	}
	http.Error(w, `{"error":{"message":"Rate limit reached"}}`, http.StatusTooManyRequests)
}

// take uses an amount, unless that must wait. It also says when the quota will be full again.
func (q *Quota) take(amount float64) (remaining float64, wait, full time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	if q.start.IsZero() {
		q.start, q.level, q.levelAt = now, q.Limit, now
	}
	if q.Refill == Steady {
		remaining, wait, full = q.takeFromBucket(amount, now)
	} else {
		remaining, wait, full = q.takeFromWindow(amount, now)
	}
	if wait > 0 {
		q.rejected++
	}
	return remaining, wait, full
}

func (q *Quota) takeFromBucket(amount float64, now time.Time) (remaining float64, wait, full time.Duration) {
	perUnit := float64(q.Period) / q.Limit
	q.level, q.levelAt = min(q.Limit, q.level+float64(now.Sub(q.levelAt))/perUnit), now
	wait = max(0, time.Duration((amount-q.level)*perUnit))
	if wait == 0 {
		q.level -= amount
	}
	return q.level, wait, time.Duration((q.Limit - q.level) * perUnit)
}

func (q *Quota) takeFromWindow(amount float64, now time.Time) (remaining float64, wait, full time.Duration) {
	q.uses = slices.DeleteFunc(q.uses, func(u use) bool { return !u.until.After(now) })
	remaining = q.Limit
	for _, u := range q.uses {
		remaining -= u.amount
	}
	if amount > remaining && len(q.uses) > 0 {
		return remaining, q.uses[0].until.Sub(now), q.uses[len(q.uses)-1].until.Sub(now)
	}
	full = q.Period
	if q.Refill == Fixed {
		full -= now.Sub(q.start) % q.Period
	}
	q.uses = append(q.uses, use{amount, now.Add(full)})
	return remaining - amount, 0, full
}
