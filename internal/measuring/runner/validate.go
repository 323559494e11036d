package runner

import (
	"context"

	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/target"
)

// Validate takes a run as far as its first call, and gives what it would be made
// from. It asks for no credentials, so it works where there are none.
func Validate(ctx context.Context, p *project.Project) (*project.Draft, error) {
	noClient := func(context.Context, target.Connection) (target.Client, error) { return nil, nil }
	job, err := Prepare(p, Options{Providers: noClient})
	if err != nil {
		return nil, err
	}
	job.engine.Secrets.AllowUnset = true
	job.replayer = nil // which would make the folder of recordings
	closeAll, err := job.connect(ctx)
	closeAll()
	return job.draft, err
}
