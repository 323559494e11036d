package mcp

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// runRequest is what two calls must have in common to share a run.
type runRequest struct {
	suite   string
	calls   *int
	maxCost *float64
	cases   []string
}

// sharedRun is a run that outlives the call that started it. Clients give up on a call after about a minute.
type sharedRun struct {
	request runRequest
	// inputs is the digest of the suite's inputs at the start.
	inputs string
	cases  int
	ended  atomic.Int64
	// done closes once reply or err is set.
	done  chan struct{}
	reply *storedReply
	err   error
}

// runSlot holds the one run that is under way, or whose result no call has received.
type runSlot struct {
	parallel.Group
	// ctx ends when the server does.
	ctx     context.Context
	mu      sync.Mutex
	current *sharedRun
}

// join gives the run that a request is for, and starts one only if there is none.
func (s *runSlot) join(request runRequest, inputs string, start func(*sharedRun) error) (*sharedRun, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run := s.current; run != nil {
		same := reflect.DeepEqual(run.request, request)
		select {
		case <-run.done:
			if same && run.inputs == inputs {
				return run, nil
			}
		default:
			if !same {
				return nil, refusal("a run is under way: to wait for it, call run with the arguments that started it")
			}
			return run, nil
		}
	}
	run := &sharedRun{request: request, inputs: inputs, done: make(chan struct{})}
	if err := start(run); err != nil {
		return nil, err
	}
	s.current = run
	return run, nil
}

// await waits for a run's result. A client that asked for progress gets it about once a second.
func (s *runSlot) await(ctx context.Context, run *sharedRun, request *sdk.CallToolRequest) (*storedReply, error) {
	token, told := request.Params.GetProgressToken(), int64(-1)
	for ticks := time.Tick(time.Second); ; {
		if ended := run.ended.Load(); token != nil && ended > told {
			told = ended
			// A client that has left also ends ctx.
			_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
				ProgressToken: token, Progress: float64(ended), Total: float64(run.cases),
			})
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-run.done:
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.current == run && ctx.Err() == nil {
				s.current = nil
			}
			return run.reply, run.err
		}
	}
}
