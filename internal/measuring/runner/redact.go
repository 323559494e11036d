package runner

import (
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/record"
)

// redactText makes text fit to be stored: no secret, and valid UTF-8.
func redactText(secrets *secret.Set, text string) string {
	return strings.ToValidUTF8(secrets.Redact(text), "\uFFFD")
}

func redactVerdict(secrets *secret.Set, v record.Verdict) record.Verdict {
	v.Reason = redactText(secrets, v.Reason)
	if text := string(v.Metadata); secrets.Redact(text) != text {
		v.Metadata = record.NewMetadata(redactObject(secrets, v.Metadata.Object()))
	}
	return v
}

func redactObject(secrets *secret.Set, object record.Object) record.Object {
	clean := make(record.Object, len(object))
	for key, value := range object {
		clean[redactText(secrets, key)] = redactValue(secrets, value)
	}
	return clean
}

func redactValue(secrets *secret.Set, value any) any {
	switch v := value.(type) {
	case string:
		return redactText(secrets, v)
	case record.Object:
		return redactObject(secrets, v)
	case []any:
		clean := make([]any, len(v))
		for i := range v {
			clean[i] = redactValue(secrets, v[i])
		}
		return clean
	}
	return value
}

// redactResponse gives a clean copy. Checks score the answer as it came, and never a copy that lost a secret.
func redactResponse(secrets *secret.Set, answer *record.Response) *record.Response {
	clean := *answer
	if answer.Input != nil {
		clean.Input = new(redactText(secrets, *answer.Input))
	}
	text := func(text *string) *string {
		if text == nil {
			return nil
		}
		redacted := secrets.Redact(*text)
		clean.Redacted = clean.Redacted || redacted != *text
		return new(strings.ToValidUTF8(redacted, "\uFFFD"))
	}
	clean.Output, clean.Finish = text(answer.Output), *text(&answer.Finish)
	clean.Tools, clean.ToolCalls = slices.Clone(answer.Tools), slices.Clone(answer.ToolCalls)
	clean.Steps = slices.Clone(answer.Steps)
	for i, name := range clean.Tools {
		clean.Tools[i] = text(name)
	}
	for i := range clean.ToolCalls {
		c := &clean.ToolCalls[i]
		c.Tool, c.Arguments, c.Result = *text(&c.Tool), text(c.Arguments), text(c.Result)
	}
	for i := range clean.Steps {
		s := &clean.Steps[i]
		s.Tool, s.Arguments, s.Result, s.Finish = *text(&s.Tool), text(s.Arguments), text(s.Result), *text(&s.Finish)
	}
	clean.Context, clean.History = slices.Clone(answer.Context), slices.Clone(answer.History)
	for i := range clean.Context {
		p := &clean.Context[i]
		p.ID, p.Text = *text(&p.ID), *text(&p.Text)
	}
	for i := range clean.History {
		clean.History[i].Content = redactText(secrets, clean.History[i].Content)
	}
	clean.Turns = slices.Clone(answer.Turns)
	for i := range clean.Turns {
		turn := &clean.Turns[i]
		turn.User, turn.Reply = redactText(secrets, turn.User), *redactResponse(secrets, &turn.Reply)
		clean.Redacted = clean.Redacted || turn.Reply.Redacted
	}
	return &clean
}
