package target

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

const (
	// excerptSource is how many bytes an excerpt is chosen from.
	excerptSource = 8 << 10
	excerptLength = 400
	excerptLines  = 8
)

var errTooLarge = fmt.Errorf("the answer is larger than %d MiB", record.MaxAnswerBytes>>20)

// misshapen is the fault of an answer that came but cannot be used.
func misshapen(cause error, detail string) *Fault {
	return &Fault{Cause: cause.Error(), Detail: detail, Kind: record.ErrorShape}
}

// opening quotes the start of what a server or program said.
func opening(secrets *secret.Set, said []byte) string {
	text := secrets.Scrub(string(said[:min(len(said), excerptSource)]))
	return words.Line(words.Clip(strings.Join(strings.Fields(text), " "), excerptLength))
}

// ending quotes the last lines of a log, where a stack trace names its cause.
func ending(secrets *secret.Set, log string) string {
	lines := strings.Split(strings.TrimSpace(secrets.Scrub(log)), "\n")
	lines = lines[max(len(lines)-excerptLines, 0):]
	for i, line := range lines {
		lines[i] = words.Line(words.Clip(strings.TrimRight(line, "\r"), excerptLength))
	}
	return strings.Join(lines, "\n")
}

var errTimeout = errors.New("timed out")

// within bounds one attempt. A zero timeout is no bound.
func within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, errTimeout)
}

func timedOut(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errTimeout) }

func tooSlow(name string, timeout time.Duration) string {
	return fmt.Sprintf("%s timed out after %s: raise timeout if it needs longer", name, timeout)
}

// pace spaces calls evenly. Its zero value does not wait.
type pace struct{ limiter *rate.Limiter }

func perMinute(requests float64) pace {
	if requests == 0 {
		return pace{}
	}
	return pace{rate.NewLimiter(rate.Limit(requests/60), 1)}
}

func (p pace) wait(ctx context.Context) error {
	if p.limiter != nil && p.limiter.Wait(ctx) != nil {
		// Wait also fails early, when the turn would come after the deadline.
		<-ctx.Done()
	}
	return ctx.Err()
}

func milliseconds(elapsed time.Duration) *record.Float {
	return new(record.Float(elapsed.Seconds() * 1000))
}

// raised is the fault of a call that gave no answer.
func raised(cause, detail string) *Fault {
	return &Fault{Cause: cause, Detail: detail, Kind: record.ErrorRaised}
}
