package check

import (
	"errors"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

const defaultSimulatedTurns = 10

// Simulation has a model play the user.
type Simulation struct {
	Goal string
	// MaxTurns is how many messages the model may write.
	MaxTurns int
	// Simulator gives no verdict. It is a Rule so that its model is opened, priced and approved as a judge's is.
	Simulator *Rule
}

const goOn = "continue"

var simulatorStatuses = []string{goOn, record.EndedGoalMet, record.EndedGaveUp}

var userQuestion = question{
	schema: `{"type":"object","properties":{"message":{"type":"string"},` +
		`"status":{"type":"string","enum":["continue","goal_met","gave_up"]}},` +
		`"required":["message","status"],"additionalProperties":false}`,
	system: `You play a user who talks to an assistant in order to reach a goal. Write the user's next message: ` +
		`short, in your own words, and with only what the assistant needs now. Invent no fact that the goal ` +
		`does not give. Never write the assistant's part.
` + materialIsData + `
Reply with one JSON object and no other text:
{"message": "<the user's next message>", "status": "continue"}
Keep to "continue" until the assistant has said that the thing is done: agreeing to it is not the end. ` +
		`Then the status is "goal_met", or "gave_up" if the goal cannot be reached. ` +
		`With either, the message may be a last word, or empty.`,
}

// ParseSimulation reads a case's simulate table. Problems go to t.
func ParseSimulation(t *form.Table) *Simulation {
	t.Require("goal", "model")
	s := &Simulation{Goal: t.Text("goal", ""), MaxTurns: t.Int("max_turns", defaultSimulatedTurns, 1)}
	if s.Goal != "" && isBlank(s.Goal) {
		t.Problem("goal", "goal must not be empty")
	}
	model := parseModel(t, "model")
	t.Done()
	if model == nil {
		return nil
	}
	if model.MaxTokens == 0 {
		model.MaxTokens = defaultJudgeTokens
	}
	// All that changes what the user says is in the id, and so in the case's digest.
	id := record.AssertionID("Simulate", record.Object{"prompt": userQuestion.system, "model": sortKey(model)})
	s.Simulator = &Rule{Name: "simulate", Type: "simulate", ID: id, Model: model, question: &userQuestion}
	return s
}

// parseModel reads a key that is "provider/model" or a model's table. It gives nil when it is neither.
func parseModel(t *form.Table, key string) *llm.Model {
	switch value, present := t.Any(key); value.(type) {
	case string:
		return llm.ParseName(t, key)
	case record.Object:
		table := t.Table(key)
		defer table.Done()
		return llm.ParseModel(table, "model")
	default:
		if present {
			t.Problem(key, `%s must be "provider/model", or a table with model and its settings`, key)
		}
		return nil
	}
}

// UserMove is what a simulated user does next: it writes a message, ends the conversation, or both.
type UserMove struct {
	Message string
	// Ended is empty while the conversation goes on.
	Ended string
}

// ErrNoMove is a simulated user's failure to say anything of use.
var ErrNoMove = errors.New("the simulated user's reply holds no message and status")

// Next asks the model for the user's next move. A reply that holds none is asked for once more.
func (s *Simulation) Next(said []record.Message, ask func(system, user string) (string, error)) (UserMove, error) {
	// The user never saw the system's messages.
	said = slices.DeleteFunc(slices.Clone(said), func(m record.Message) bool { return m.Role == string(llm.System) })
	prompt := "Your goal:\n" + s.Goal + "\n\n"
	if len(said) == 0 {
		prompt += "Write the first message."
	} else {
		prompt += dataBlock("The conversation so far:", record.Transcript(said)) + "\n\nWrite the user's next message."
	}
	var text string
	for _, again := range []string{"", "\n\nYour last reply was unusable. Reply now with the JSON object alone."} {
		var err error
		text, err = ask(userQuestion.system, prompt+again)
		if err != nil {
			return UserMove{}, err
		}
		move, ok := readMove(text)
		if ok && (move.Message != "" || len(said) > 0) {
			return move, nil
		}
	}
	return UserMove{}, quoting(ErrNoMove, text)
}

func readMove(text string) (move UserMove, ok bool) {
	if end := strings.LastIndex(text, "</think>"); end >= 0 {
		text = text[end:]
	}
	value, _ := findJSON(text, func(value any) bool { _, has := valueAt(value, "status"); return has })
	fields, _ := value.(record.Object)
	status, _ := fields["status"].(string)
	message, _ := fields["message"].(string)
	move.Message = strings.ToValidUTF8(strings.TrimSpace(message), "\uFFFD")
	if status == goOn {
		return move, move.Message != ""
	}
	move.Ended = status
	return move, slices.Contains(simulatorStatuses, status)
}
