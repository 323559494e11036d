package target

import "context"

// Conversation keeps one worker, or one started server, for all the turns of a
// conversation, since an application may hold a session in memory. Its calls come one after the other.
type Conversation struct {
	held     any
	giveBack func()
}

type conversationKey struct{}

// In marks a call as one of the conversation's.
func (c *Conversation) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, conversationKey{}, c)
}

// End lets other cases have what the conversation holds.
func (c *Conversation) End() {
	if c.giveBack != nil {
		c.giveBack()
	}
	*c = Conversation{}
}

// hold keeps a process for the call's conversation. Outside one, it is given back at once.
func hold(ctx context.Context, process any, giveBack func()) {
	if c, ok := ctx.Value(conversationKey{}).(*Conversation); ok {
		c.held, c.giveBack = process, giveBack
		return
	}
	giveBack()
}

// held takes what the call's conversation holds, or else what pop gives.
func held[T any](ctx context.Context, pop func() *T) *T {
	c, ok := ctx.Value(conversationKey{}).(*Conversation)
	if !ok || c.held == nil {
		return pop()
	}
	process := c.held.(*T)
	*c = Conversation{}
	return process
}
