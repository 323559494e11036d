package llm

import "context"

// CallID tells one call of a run from every other. It travels in the context, down to the HTTP transport.
type CallID struct {
	Case   string
	Sample int
	// Turn counts the earlier calls of the same caller for this sample.
	Turn int
	// Check is the id of the check that calls, or empty for the target.
	Check string
	// Judge is the check's "provider/model", if a model judges it. Checks that differ only in this share an id.
	Judge string
}

type callKey struct{}

// WithCall marks what is done under the context as part of one call.
func WithCall(ctx context.Context, id CallID) context.Context {
	return context.WithValue(ctx, callKey{}, id)
}

// CallOf gives the call that a context belongs to, or the zero value outside a run.
func CallOf(ctx context.Context) CallID {
	id, _ := ctx.Value(callKey{}).(CallID)
	return id
}
