package target

import (
	"context"

	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// Options is what a run lends its target and its tools.
type Options struct {
	// Dir is the suite's folder on disk, where programs run.
	Dir string
	// Concurrency is how many calls may be in flight.
	Concurrency int
	Providers   Providers
	// Secrets learns every value that is taken from the environment.
	Secrets *secret.Set
}

func (o Options) complete() Options {
	o.Concurrency = max(o.Concurrency, 1)
	if o.Secrets == nil {
		o.Secrets = secret.FromEnvironment()
	}
	return o
}

// Open prepares a target without calling it. It refuses a variable or a key
// that the environment lacks.
func Open(ctx context.Context, spec suite.Target, o Options) (Target, error) {
	o = o.complete()
	switch {
	case spec.Command != nil:
		return openCommand(spec.Command, o), nil
	case spec.HTTP != nil:
		return openEndpoint(spec.HTTP, o)
	}
	return openPrompt(ctx, spec.Provider, o)
}

// Config is what is known of a target before any call, or nil.
func Config(spec suite.Target) record.Values {
	if spec.Provider == nil {
		return nil
	}
	config := spec.Provider.Model.Settings()
	if format, ok := spec.Provider.ResponseFormat["type"].(string); ok {
		config["response_format"] = format
	}
	return config
}
