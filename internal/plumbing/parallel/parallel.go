// Package parallel starts goroutines whose panics reach the caller.
//
// A panic that escapes a goroutine ends the process with status 2, which
// digline reserves for "could not be judged".
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Group is an errgroup whose Wait repeats the first panic of its goroutines.
type Group struct {
	group errgroup.Group
	stop  context.CancelCauseFunc
	fault atomic.Pointer[error]
}

// WithContext returns a Group and a context that ends at its first failure.
func WithContext(ctx context.Context) (*Group, context.Context) {
	ctx, stop := context.WithCancelCause(ctx)
	return &Group{stop: stop}, ctx
}

// Go runs task in a new goroutine.
func (g *Group) Go(task func() error) {
	g.group.Go(func() (err error) {
		defer func() {
			if value := recover(); value != nil {
				fault := fmt.Errorf("%v\n%s", value, debug.Stack())
				g.fault.CompareAndSwap(nil, &fault)
				err = fault
			}
			if err != nil && g.stop != nil {
				g.stop(err)
			}
		}()
		return task()
	})
}

// Wait returns the first error once every task has ended.
func (g *Group) Wait() error {
	err := g.group.Wait()
	if g.stop != nil {
		g.stop(err)
	}
	if fault := g.fault.Load(); fault != nil {
		panic(*fault)
	}
	return err
}

// All runs the tasks at once and returns the first error.
func All(tasks ...func() error) error {
	var g Group
	for _, task := range tasks {
		g.Go(task)
	}
	return g.Wait()
}

// Each calls task for 0..n-1, in order, on at most workers goroutines.
// It starts no further task after an error or the end of ctx.
func Each(ctx context.Context, n, workers int, task func(ctx context.Context, i int) error) error {
	g, ctx := WithContext(ctx)
	var next atomic.Int64
	for range min(n, max(workers, 1)) {
		g.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := task(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return g.Wait()
}
