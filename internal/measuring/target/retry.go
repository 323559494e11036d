package target

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/measuring/replay"
	"github.com/digline/digline-go/record"
)

const (
	// longestWait is the longest Retry-After that is sat out.
	longestWait = 2 * time.Minute
	// longestStall is how long a server may answer nothing but 429. A quota by the minute is back well before.
	longestStall = 3 * time.Minute
)

// failure is an attempt that failed, and what may be done about it.
type failure struct {
	Fault
	again bool
	// limited marks a rate limit, which costs time and no retry.
	limited, overloaded bool
	// wait is the server's Retry-After, or nil.
	wait *time.Duration
}

type (
	haltKey   struct{}
	ticketKey struct{}
)

// WithHalt has the calls under ctx give up waiting once halt ends, while those in flight go on.
func WithHalt(ctx, halt context.Context) context.Context {
	return context.WithValue(ctx, haltKey{}, halt)
}

// call makes attempts until one succeeds or no more are allowed, and reports
// how long the last one took. Nothing above or below it retries.
func (s *server) call(ctx context.Context, attempt func(context.Context) error) (time.Duration, error) {
	halt, ok := ctx.Value(haltKey{}).(context.Context)
	if !ok {
		halt = ctx
	}
	pauses := backoff.NewExponentialBackOff()
	for failures := 0; ; {
		elapsed, last, err := s.try(ctx, halt, attempt)
		switch {
		case last == nil:
			return elapsed, err
		case ctx.Err() != nil:
			return 0, ctx.Err()
		case last.limited && last.again:
			continue // the throttle holds the next attempt back
		}
		failures++
		if !last.again || failures > s.limits.Retries {
			if failures > 1 {
				last.Cause += fmt.Sprintf(" (%d attempts)", failures)
			}
			return 0, &last.Fault
		}
		select {
		case <-time.After(*cmp.Or(last.wait, new(pauses.NextBackOff()))):
		case <-halt.Done():
		}
	}
}

// try makes one attempt when its turn has come. The error says why it was not made.
func (s *server) try(ctx, halt context.Context, attempt func(context.Context) error) (time.Duration, *failure, error) {
	if s.pace.wait(halt) != nil {
		return 0, nil, context.Cause(halt)
	}
	admitted, err := s.throttle.admit(halt)
	if err != nil {
		return 0, nil, err
	}
	bounded, cancel := within(context.WithValue(ctx, ticketKey{}, admitted), s.limits.Timeout)
	defer cancel()
	err = attempt(bounded)
	if err == nil {
		s.throttle.succeeded()
		return time.Since(admitted.sent), nil, nil
	}
	f := s.diagnose(bounded, err)
	if !f.limited {
		s.throttle.failed(f.overloaded)
	} else if s.throttle.limited(admitted, *cmp.Or(f.wait, new(time.Duration))) > longestStall {
		f.again, f.Fatal = false, true
		f.Cause += fmt.Sprintf(" to every request for %s", longestStall)
	}
	return 0, f, nil
}

func (s *server) diagnose(ctx context.Context, err error) *failure {
	if replay.SessionOf(ctx).Refused() {
		return &failure{Fault: *raised("a call to a model was refused", "")}
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return s.refused(refusal)
	}
	if garbage, ok := errors.AsType[*Unreadable](err); ok {
		cause := fmt.Errorf("the response of %s %w", s.name, garbage)
		return &failure{Fault: *misshapen(cause, opening(s.secrets, garbage.Body))}
	}
	if fault, ok := errors.AsType[*Fault](err); ok {
		return &failure{Fault: *fault}
	}
	if errors.Is(err, errReplyTooLarge) {
		return &failure{Fault: *misshapen(errReplyTooLarge, "")}
	}
	f := &failure{Fault: Fault{Kind: record.ErrorRaised}}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case !s.reached.Load(), operation != nil && operation.Op == "dial" && !timedOut(ctx):
		f.Cause = fmt.Sprintf("cannot reach %s (%s): start the server or correct the address", s.name, s.rootCause(err))
		f.Fatal, f.again = true, !timedOut(ctx)
	case timedOut(ctx):
		// The server may still be working on it, so another attempt would be paid twice.
		f.Cause, f.TimedOut = tooSlow(s.name, s.limits.Timeout), true
	case untrusted:
		f.Cause, f.Fatal = fmt.Sprintf("the certificate of %s is not trusted", s.name), true
		f.Detail = s.rootCause(err)
	default:
		f.Cause, f.again = fmt.Sprintf("the connection to %s broke before the answer was whole", s.name), true
		f.Detail = s.rootCause(err)
	}
	return f
}

// rootCause words a network error without the address that Go puts in it.
func (s *server) rootCause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New(lookup.Err)
	} else if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the server closed it"
	}
	return opening(s.secrets, []byte(err.Error()))
}

func (s *server) refused(r *Refusal) *failure {
	f := &failure{Fault: *raised(s.name+" answered "+r.Error(), opening(s.secrets, r.Body))}
	f.wait, f.overloaded = retryAfter(r), r.Status == http.StatusServiceUnavailable || r.Status == statusOverloaded
	lasting := r.Lasting
	switch {
	case lasting != "":
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden:
		f.Cause, f.Denied = f.Cause+": "+BadKey+", and any filter on what is sent", true
	case r.Status == http.StatusPaymentRequired && f.wait == nil:
		lasting = QuotaSpent
	case r.Status/100 == 3:
		f.Cause += ": put the address that it redirects to in the suite"
	case !r.passing():
		// The message alone, since the rest may hold an id of the request.
		f.Rejection = f.Cause + cmp.Or(gjson.GetBytes(r.Body, "error.message").Str, f.Detail)
	case f.wait != nil && *f.wait > longestWait:
		f.Fatal = true
		f.Cause += fmt.Sprintf(" and asks to wait %s", f.wait.Round(time.Second))
	default:
		f.again = true
		f.limited = r.Status == http.StatusTooManyRequests || r.Status == http.StatusPaymentRequired
	}
	if lasting != "" {
		f.Cause, f.Fatal = f.Cause+": "+lasting, true
	}
	return f
}
