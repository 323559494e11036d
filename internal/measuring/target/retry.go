package target

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/digline/digline-go/record"
)

// longestWait is the longest Retry-After that is sat out.
const longestWait = 2 * time.Minute

// failure is an attempt that failed, and what may be done about it.
type failure struct {
	Fault
	again bool
	// wait is the server's Retry-After, or nil.
	wait *backoff.RetryAfterError
}

// call makes attempts until one succeeds or no more are allowed, and reports
// how long the last one took. Nothing above or below it retries.
func (s *server) call(ctx context.Context, attempt func(context.Context) error) (time.Duration, error) {
	var last *failure
	attempts := 0
	elapsed, err := backoff.Retry(ctx, func() (time.Duration, error) {
		if err := s.pace.wait(ctx); err != nil {
			return 0, err
		}
		attempts++
		bounded, cancel := within(ctx, s.limits.Timeout)
		defer cancel()
		start := time.Now()
		err := attempt(bounded)
		if err == nil {
			return time.Since(start), nil
		}
		last = s.diagnose(bounded, err)
		switch {
		case !last.again:
			return 0, backoff.Permanent(err)
		case last.wait != nil:
			return 0, last.wait
		}
		return 0, err
	}, backoff.WithMaxTries(uint(s.limits.Retries)+1), backoff.WithMaxElapsedTime(0))
	switch {
	case err == nil:
		return elapsed, nil
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case attempts > 1:
		last.Cause += fmt.Sprintf(" (%d attempts)", attempts)
	}
	return 0, &last.Fault
}

func (s *server) diagnose(ctx context.Context, err error) *failure {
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
	lasting := r.Lasting
	switch {
	case lasting != "":
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden:
		f.Cause, f.Denied = f.Cause+": "+BadKey+", and any filter on what is sent", true
	case r.Status == http.StatusPaymentRequired:
		lasting = QuotaSpent
	case r.Status/100 == 3:
		f.Cause += ": put the address that it redirects to in the suite"
	case r.Status == http.StatusTooManyRequests || r.Status/100 == 5:
		f.again, f.wait = true, retryAfter(r.Header)
		if f.wait != nil && f.wait.Duration > longestWait {
			f.again, f.Fatal = false, true
			f.Cause += fmt.Sprintf(" and asks to wait %s", f.wait.Duration.Round(time.Second))
		}
	}
	if lasting != "" {
		f.Cause, f.Fatal = f.Cause+": "+lasting, true
	}
	return f
}

// retryAfter reads seconds or a date, or the milliseconds that providers add.
func retryAfter(header http.Header) *backoff.RetryAfterError {
	const day = 24 * 60 * 60
	seconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64)
	seconds /= 1000
	if err != nil {
		seconds, err = strconv.ParseFloat(header.Get("Retry-After"), 64)
	}
	if err == nil && seconds >= 0 {
		return &backoff.RetryAfterError{Duration: time.Duration(min(seconds, day) * float64(time.Second))}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return &backoff.RetryAfterError{Duration: max(time.Until(date), 0)}
	}
	return nil
}
