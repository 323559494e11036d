// Package target calls the application under test, and the models and
// programs that checks measure it with.
package target

import (
	"context"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/record"
)

// Target answers cases. It is safe for concurrent use.
type Target interface {
	// Answer makes one call, retries included. It fails with a *Fault, or with
	// the context's error once that has ended.
	Answer(ctx context.Context, c *check.Case) (*Reply, error)
	// Close ends every process and connection that the target started.
	Close() error
}

// Reply is an answer and how the system that gave it was set up.
type Reply struct {
	record.Response
	// Config is nil when the target reports none.
	Config record.Values
}

// Fault is a call that gave no usable answer. It holds no secret.
type Fault struct {
	// Cause is one line that quotes nothing of the answer, so it may be posted.
	Cause string
	// Detail is a short excerpt of what the server or program said.
	Detail string
	Kind   record.ErrorKind
	// Fatal says that no later call can succeed: a refused key, a spent quota,
	// a program that is not there.
	Fatal bool
	// Denied marks a 401 or 403 that names no cause: it may be the key, or this case alone.
	Denied bool
	// Rejection is what the server said of a request that it will never take, as with a 400.
	Rejection string
	// TimedOut says that the call may have gone on, and been charged, after the wait for it ended.
	TimedOut bool
	// Usage and CostUSD are set when the failed call was charged all the same.
	Usage   *record.Tokens
	CostUSD *record.Float
}

// Error gives the cause, then the detail on lines of its own.
func (f *Fault) Error() string {
	if f.Detail == "" {
		return f.Cause
	}
	return f.Cause + "\n" + f.Detail
}
