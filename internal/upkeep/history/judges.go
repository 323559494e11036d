package history

import (
	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// witness is a model as one run met it.
type witness struct {
	gitstore.Model
	identity Identity
}

func witnessOf(judge gitstore.Judge) witness {
	replies := judge.Replies
	model := gitstore.Model{Requested: judge.Requested, Reported: words.Some(replies.Names()), OwnEndpoint: replies.OwnEndpoint}
	switch {
	case len(replies.Models) > 1:
		return witness{model, Several}
	case replies.Echoed:
		return witness{model, Echoed}
	}
	return witness{model, identityOf(model)}
}
