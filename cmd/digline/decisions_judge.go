package main

import (
	"context"
	"errors"
	"io"

	"github.com/digline/digline-go/internal/knowledge/decision"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// decisionJudge reads "provider/model". It needs no key and calls nothing.
func decisionJudge(name string) (*decision.Judge, error) {
	const key = "--judge"
	// The tokens leave room for a model that reasons. With no retries, the calls that were stated are those paid for.
	settings := form.New(record.Object{key: name, "max_tokens": int64(4096), "retries": int64(0)})
	model := llm.ParseModel(settings, key)
	if problems := settings.Problems(); len(problems) > 0 {
		return nil, errors.New(problems[0].Message)
	}
	return &decision.Judge{Name: model.Identity(), Open: func(ctx context.Context) (decision.Ask, io.Closer, error) {
		options := target.Options{Concurrency: decision.ConcurrentCalls, Providers: providers}
		tools, err := target.OpenTools(ctx, []*check.Rule{{Model: model}}, options)
		return func(ctx context.Context, instructions, question string) (string, error) {
			reply, err := tools.AskPlainly(ctx, model, instructions, question)
			if err != nil || reply.Output == nil {
				return "", err
			}
			return *reply.Output, nil
		}, tools, err
	}}, nil
}
