package web

import (
	"github.com/digline/digline-go/internal/frontend/report"
	"github.com/digline/digline-go/record"
)

// conversationPair is one sample's conversation beside the baseline's, turn by turn.
type conversationPair struct {
	History []record.Message
	Turns   []turnPair
	// EndedBefore and Ended are empty for a conversation that just followed its script.
	EndedBefore, Ended string
}

type turnPair struct {
	answerPair
	User string
	// UserBefore is set when the baseline's user said something else.
	UserBefore string
	Simulated  bool
	// FirstToDiffer marks where the conversations part.
	FirstToDiffer bool
}

// pairTurns gives nil unless each answer that is there is a conversation.
func pairTurns(before, after *record.Response) *conversationPair {
	if before != nil && before.Turns == nil || after != nil && after.Turns == nil {
		return nil
	}
	pair := &conversationPair{}
	var was, is []record.Turn
	if before != nil {
		was, pair.History, pair.EndedBefore = before.Turns, before.History, report.Ending(before)
	}
	if after != nil {
		is, pair.History, pair.Ended = after.Turns, after.History, report.Ending(after)
	}
	first := report.FirstDifferingTurn(before, after)
	for i, replies := range pairAnswers(repliesOf(was), repliesOf(is)) {
		turn := turnPair{answerPair: replies, FirstToDiffer: i+1 == first}
		if i < len(is) {
			turn.User, turn.Simulated = is[i].User, is[i].Simulated
		}
		if i < len(was) && was[i].User != turn.User {
			turn.UserBefore = was[i].User
		}
		pair.Turns = append(pair.Turns, turn)
	}
	return pair
}

// IsConversation reports whether the answers hold the input too.
func (d *caseDetail) IsConversation() bool {
	return len(d.Answers) > 0 && d.Answers[0].Conversation != nil
}

func repliesOf(turns []record.Turn) []record.Response {
	replies := make([]record.Response, len(turns))
	for i := range turns {
		replies[i] = turns[i].Reply
	}
	return replies
}
