package target

import (
	"net/http"
	"strconv"
	"time"
)

// quotaHeaders names the headers in which a server states one of its quotas.
type quotaHeaders struct {
	limit, remaining, reset string
	// tokens says that a call uses more than one unit. refills says that units come
	// back steadily until the reset, and not all at once.
	tokens, refills bool
}

func openAIQuota(unit string) quotaHeaders {
	const prefix = "X-Ratelimit-"
	return quotaHeaders{
		prefix + "Limit-" + unit, prefix + "Remaining-" + unit, prefix + "Reset-" + unit, unit != "Requests", true,
	}
}

func anthropicQuota(unit string) quotaHeaders {
	prefix := "Anthropic-Ratelimit-" + unit
	return quotaHeaders{prefix + "-Limit", prefix + "-Remaining", prefix + "-Reset", unit != "Requests", true}
}

var knownQuotas = [...]quotaHeaders{
	openAIQuota("Requests"), openAIQuota("Tokens"), openAIQuota("Project-Tokens"),
	anthropicQuota("Requests"), anthropicQuota("Tokens"),
	anthropicQuota("Input-Tokens"), anthropicQuota("Output-Tokens"),
	{limit: "X-Ratelimit-Limit", remaining: "X-Ratelimit-Remaining", reset: "X-Ratelimit-Reset"},
	{limit: "Ratelimit-Limit", remaining: "Ratelimit-Remaining", reset: "Ratelimit-Reset"},
}

// quota is what the newest response said of one quota. Its zero value never waits.
type quota struct {
	// after is the request that the response answered.
	after            ticket
	limit, remaining float64
	full             time.Time
	// perSecond is zero for a quota that comes back all at once.
	perSecond float64
	// perCall is how much a call seems to use.
	perCall float64
}

// read takes in a response's headers.
func (q *quota) read(names *quotaHeaders, response *http.Response, after ticket) {
	header := response.Header
	if header[names.limit] == nil || after.number < q.after.number {
		return
	}
	limit, errLimit := strconv.ParseFloat(header.Get(names.limit), 64)
	remaining, errRemaining := strconv.ParseFloat(header.Get(names.remaining), 64)
	full, ok := resetTime(header.Get(names.reset), after.sent)
	if errLimit != nil || errRemaining != nil || !ok || !(0 <= remaining && remaining < limit) {
		*q = quota{}
		return
	}
	next := quota{after: after, limit: limit, remaining: remaining, full: full, perCall: 1}
	if wait := full.Sub(after.sent); names.refills && wait > 0 {
		next.perSecond = (limit - remaining) / wait.Seconds()
	}
	if names.tokens {
		next.perCall = q.usePerCall(&next, response.StatusCode == http.StatusTooManyRequests)
	}
	*q = next
}

// usePerCall learns from the fall between two responses, since servers count tokens each in their own way.
func (q *quota) usePerCall(next *quota, refused bool) float64 {
	calls := next.after.number - q.after.number
	if refused {
		calls--
	}
	// With one response there is no telling: what is missing may be another client's.
	if q.limit == 0 || calls <= 0 {
		return q.perCall
	}
	before := min(q.limit, q.remaining+q.perSecond*next.after.sent.Sub(q.after.sent).Seconds())
	fall := max(0, before-next.remaining) / float64(calls)
	if q.perCall > 0 {
		fall = min(fall, 3*q.perCall) // the refill may have been overrated
	}
	return (3*q.perCall + fall) / 4
}

// allowsAt gives the time from which the quota has room for the request with that number.
func (q *quota) allowsAt(number int) time.Time {
	lacking := float64(number-q.after.number)*q.perCall - q.remaining
	if q.perCall > 1 && q.perSecond > 0 {
		lacking += min(2*q.perCall, q.limit/10) // the next call may be a large one
	}
	if q.limit == 0 || lacking <= 0 {
		return time.Time{}
	}
	// A quota for the day is not sat out in silence: the server is asked, and says how long.
	seconds := min(q.full.Sub(q.after.sent).Seconds(), time.Minute.Seconds())
	if q.perSecond > 0 {
		seconds = min(lacking/q.perSecond, time.Minute.Seconds())
	}
	return q.after.sent.Add(time.Duration(seconds * float64(time.Second)))
}

// resetTime reads a duration such as "6m0s", an RFC 3339 time, seconds from now, or a Unix time.
func resetTime(text string, now time.Time) (time.Time, bool) {
	if wait, err := time.ParseDuration(text); err == nil {
		return now.Add(wait), true
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, true
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case number > 1e11:
		return time.UnixMilli(int64(number)), err == nil
	case number > 1e8:
		return time.Unix(int64(number), 0), err == nil
	}
	return now.Add(time.Duration(number * float64(time.Second))), err == nil
}
