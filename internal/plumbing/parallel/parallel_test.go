package parallel_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

func TestEachVisitsEveryIndexOnce(t *testing.T) {
	visits := make([]int, 100)
	err := parallel.Each(t.Context(), len(visits), 7, func(_ context.Context, i int) error {
		visits[i]++
		return nil
	})
	if err != nil || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Fatalf("err %v, visits %v", err, visits)
	}
}

func TestEachStopsAtTheFirstError(t *testing.T) {
	failure, calls := errors.New("failure"), 0
	err := parallel.Each(t.Context(), 100, 1, func(context.Context, int) error {
		calls++
		return failure
	})
	if !errors.Is(err, failure) || calls != 1 {
		t.Fatalf("err %v after %d calls", err, calls)
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "boom") {
			t.Fatalf("recovered %q", got)
		}
	}()
	_ = parallel.All(func() error { panic("boom") })
}
