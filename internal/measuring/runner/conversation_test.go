package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

const (
	chatting = `
[target]
type = "provider"
provider = "openai/app"
system = "Be good."
max_tokens = 1
pricing = {input_per_mtok = 0, output_per_mtok = 10000}
tools = [{name = "lookup", parameters = {required = ["order"]}}]
`
	simulated = `"simulate":{"goal":"g","max_turns":3,"model":` +
		`{"model":"openai/user","max_tokens":1,"pricing":{"input_per_mtok":0,"output_per_mtok":10000}}}`
	lookups = `"tool_results":[{"tool":"lookup","arguments":{"order":7},"result":{"state":"sent"}}]`
)

// chatRig has an application that looks an order up when it is told to, and a user who follows a list of moves.
func chatRig(t *testing.T, rest string, moves []string, cases ...string) *rig {
	r := newRig(t, "record_responses = true\nconcurrency = 1", chatting+contains+rest, cases...)
	r.respond = func(_ context.Context, model, prompt string, _ int) (*target.Completion, error) {
		replies := strings.Count(prompt, "assistant: good")
		_, order, wanted := strings.Cut(prompt[strings.LastIndex(prompt, "\n")+1:], "look up ")
		switch {
		case model == "user":
			return says(moves[min(replies, len(moves)-1)]), nil
		case model == "judge":
			return usual(model, prompt), nil
		case wanted:
			reply := says("")
			reply.Finish, reply.Calls = "tool_calls", []target.ToolCall{{Tool: "lookup", Arguments: `{"order":` + order + `}`}}
			return reply, nil
		}
		return says(fmt.Sprintf("good %d", replies+1)), nil
	}
	return r
}

func userMove(message, status string) string {
	return fmt.Sprintf(`{"message":%q,"status":%q}`, message, status)
}

func TestASimulatedUserEndsByItsStatusAndIsAlwaysAnswered(t *testing.T) {
	more := userMove("more", "continue")
	for _, test := range []struct {
		moves        []string
		users, ended string
	}{
		{[]string{more, userMove("yes, do it", "goal_met")}, "more|yes, do it", record.EndedGoalMet},
		{[]string{more, userMove("", "gave_up")}, "more", record.EndedGaveUp},
		{[]string{userMove("###STOP### goal_met", "continue")}, strings.Repeat("|###STOP### goal_met", 3)[1:], record.EndedMaxTurns},
		{[]string{"Sure:\n```json\n" + userMove("hi", "goal_met") + "\n```"}, "hi", record.EndedGoalMet},
	} {
		r := chatRig(t, "", test.moves, `{"id":"a",`+simulated+`}`)
		run := r.run(Options{})
		answer := run.Results[0].Responses[0]
		var users []string
		for i, turn := range answer.Turns {
			users = append(users, turn.User)
			equal(t, "reply", turn.Reply.Text(), fmt.Sprintf("good %d", i+1))
			equal(t, "simulated", turn.Simulated, true)
		}
		equal(t, "the user's messages", strings.Join(users, "|"), test.users)
		equal(t, "why it ended", answer.Ended, test.ended)
		equal(t, "the simulator's calls count as a judge's", run.Usage.Judge.Calls, r.answered["user"])
		equal(t, "the target's calls", run.Usage.Target.Calls, len(users))
	}
}

func TestASimulatorsFaultErrorsItsCase(t *testing.T) {
	for _, move := range []string{"I want a refund", userMove("", "continue"), userMove("", "goal_met"), userMove("a", "done")} {
		r := chatRig(t, "", []string{move}, `{"id":"a",`+simulated+`}`)
		v := r.run(Options{}).Results[0].Verdicts[0]
		equal(t, move, v.Status, record.Error)
		equal(t, v.Reason, strings.HasPrefix(v.Reason, "turn 1: the simulated user's reply holds no"), true)
		equal(t, "it is asked once more", r.answered["user"], 2)
	}
}

func TestToolResultsDriveTheLoop(t *testing.T) {
	r := chatRig(t, "[[assertions]]\ntype = 'tool_calls_valid'\n[[assertions]]\ntype = 'max_steps'\nlimit = 3\ncount = 'model'\n", nil,
		`{"id":"a","turns":["hi","look up 7"],`+lookups+`}`,
		`{"id":"b","turns":["hi","look up 8"],`+lookups+`}`,
		`{"id":"c","turns":["look up 7","hi"]}`)
	results := r.run(Options{}).Results
	for _, v := range results[0].Verdicts {
		equal(t, v.Reason, v.Status, record.Pass)
	}
	second := results[0].Responses[0].Turns[1].Reply
	equal(t, "result", *second.ToolCalls[0].Result, `{"state":"sent"}`)
	equal(t, "the turn's cost", *second.CostUSD, 0.02)
	const unmatched = "the model made a tool call that no entry of the case's tool_results matches\nlookup "
	equal(t, "other arguments", results[1].Verdicts[0].Reason, "turn 2: "+unmatched+`{"order":8}`)
	equal(t, "no results", results[2].Verdicts[0].Reason, "turn 1: "+unmatched+`{"order":7}`)

	r = chatRig(t, "", nil, `{"id":"a","turns":["x"],`+lookups+`}`)
	r.respond = func(context.Context, string, string, int) (*target.Completion, error) {
		return &target.Completion{Finish: "tool_calls", Calls: []target.ToolCall{{Tool: "lookup", Arguments: `{"order":7}`}}}, nil
	}
	equal(t, "an endless loop", r.run(Options{}).Results[0].Verdicts[0].Reason, "the model still called tools after 25 rounds")
}

// transcripts formats a run's verdicts and conversations, without what depends on the clock.
func transcripts(t *testing.T, run *record.Run) string {
	var all []any
	for _, result := range run.Results {
		answer := result.Responses[0]
		all = append(all, result.Verdicts, record.Messages(answer.History, answer.Turns), answer.Steps, answer.Ended)
	}
	line, err := record.Line(all)
	must(t, err)
	return string(line)
}

func TestAConversationResumesAtAnyCallAndPaysForNoneTwice(t *testing.T) {
	newChat := func() *rig {
		moves := []string{"", "", userMove("look up 7", "continue"), userMove("bye", "goal_met")}
		return chatRig(t, judged, moves, `{"id":"a","turns":["hi","look up 7"],`+simulated+`,`+lookups+`}`)
	}
	whole := newChat()
	want := transcripts(t, whole.run(Options{}))
	equal(t, "calls", whole.calls, 9)
	for n := 2; n <= whole.calls; n++ {
		r := newChat()
		wantError(t, r.interruptAt(n, Options{}), "the answers so far are kept")
		equal(t, "resumed", transcripts(t, r.run(Options{Resume: "latest"})), want)
		equal(t, "calls", r.calls, whole.calls+1)
	}

	r := newChat()
	_, err := r.try(t.Context(), Options{MaxCost: 0.045})
	stop, _ := errors.AsType[*StopError](err)
	equal(t, "the cap stops it", stop != nil && stop.Capped, true)
	equal(t, "calls under the cap", r.calls, 4)
	equal(t, "resumed", transcripts(t, r.run(Options{Resume: "latest"})), want)
	equal(t, "calls", r.calls, whole.calls)
	equal(t, "rejudged", transcripts(t, r.run(Options{Rejudge: "latest"})), want)
	equal(t, "rejudging calls only the judge", r.calls, whole.calls+1)
}

func TestAFailedTurnIsAskedAgainAlone(t *testing.T) {
	r := chatRig(t, "", nil, `{"id":"a","turns":["one","two","three"]}`)
	respond := r.respond
	r.respond = func(ctx context.Context, model, prompt string, n int) (*target.Completion, error) {
		if n == 3 {
			return nil, &target.Fault{Cause: "down", Kind: record.ErrorRaised}
		}
		return respond(ctx, model, prompt, n)
	}
	equal(t, "reason", r.run(Options{}).Results[0].Verdicts[0].Reason, "turn 3: down")
	equal(t, "resumed", r.run(Options{Resume: "latest"}).Results[0].Responses[0].Text(), "good 3")
	equal(t, "calls", r.calls, 4)
}

func TestAConversationKeepsNoSecretAndNoUnaskedText(t *testing.T) {
	const key = "sk-abcdefghijklmnopqrstuvwxyz0123"
	t.Setenv("SHOP_API_KEY", key)
	for _, recorded := range []bool{true, false} {
		r := newRig(t, fmt.Sprint("record_responses = ", recorded), chatting+contains,
			`{"id":"a","turns":["one","two"]}`, `{"id":"b","turns":["fail"]}`)
		r.respond = func(_ context.Context, _, prompt string, _ int) (*target.Completion, error) {
			if prompt == "fail" { // so that the journal is kept
				return nil, &target.Fault{Cause: "down", Kind: record.ErrorRaised}
			}
			return says("good zqplanted " + key), nil
		}
		r.run(Options{})
		equal(t, "the key is stored", strings.Contains(r.stored(), key), false)
		equal(t, "the reply is stored", strings.Contains(r.stored(), "zqplanted"), recorded)
	}
}
