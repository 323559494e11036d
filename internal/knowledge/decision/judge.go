package decision

import (
	"context"
	"errors"
	"io"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

const (
	concurrentCalls = 4
	// replyTokens leaves room for a model that reasons before it answers.
	replyTokens = 4096
)

// Judge is the model that reviews changes.
type Judge struct {
	model     *llm.Model
	providers target.Providers
}

// NewJudge reads "provider/model". It needs no key and calls nothing.
func NewJudge(coordinate string, providers target.Providers) (*Judge, error) {
	const key = "--judge"
	// No retries: the number of calls that was stated is the number that is paid for.
	settings := form.New(record.Object{key: coordinate, "max_tokens": int64(replyTokens), "retries": int64(0)})
	model := llm.ParseModel(settings, key)
	if problems := settings.Problems(); len(problems) > 0 {
		return nil, errors.New(problems[0].Message)
	}
	return &Judge{model, providers}, nil
}

// asker makes one call.
type asker func(ctx context.Context, question string) (reply string, err error)

func (j *Judge) open(ctx context.Context) (asker, io.Closer, error) {
	tools, err := target.OpenTools(ctx, []*check.Rule{{Model: j.model}}, target.Options{Concurrency: concurrentCalls, Providers: j.providers})
	return func(ctx context.Context, question string) (string, error) {
		reply, err := tools.AskPlainly(ctx, j.model, instructions, question)
		if err != nil || reply.Output == nil {
			return "", err
		}
		return *reply.Output, nil
	}, tools, err
}
