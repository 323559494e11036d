package starter

import (
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/record"
)

// ServeModel is the demo's model behind OpenAI's Chat Completions API. Like Answer it obeys
// its system prompt to the letter, which may also say: Call TOOL when the user says "TEXT".
func ServeModel(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, record.MaxAnswerBytes))
	request := gjson.ParseBytes(body)
	messages := request.Get("messages").Array()
	if err != nil || len(messages) == 0 || request.Get("stream").Bool() {
		const refusal = `{"error":{"message":"the demo's model takes only Chat Completions, and does not stream"}}`
		http.Error(w, refusal, http.StatusBadRequest)
		return
	}
	reply := choice{Message: nextMessage(messages, request.Get("tools.#.function").Array()), Finish: "stop"}
	if reply.Message.Calls != nil {
		reply.Finish = "tool_calls"
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, completion{"demo", "chat.completion", "digline-demo", []choice{reply}})
}

type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
}

type choice struct {
	Message message `json:"message"`
	Finish  string  `json:"finish_reason"`
}

type message struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []toolCall `json:"tool_calls,omitzero"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// nextMessage calls the tools that the prompt asks for, then passes on their results, or else answers.
func nextMessage(messages, tools []gjson.Result) message {
	var prompt, said, question, results string
	for _, m := range messages {
		switch content := m.Get("content").Str; m.Get("role").Str {
		case "system", "developer":
			prompt += content + "\n"
		case "user":
			said, question, results = said+content+"\n", content, ""
		case "tool":
			results += content + " "
		}
	}
	reply := message{Role: "assistant", Content: strings.TrimSpace(results)}
	if results != "" {
		return reply
	}
	for _, tool := range tools {
		cue := quotedAfter(prompt, "Call "+regexp.QuoteMeta(tool.Get("name").Str)+" when the user says")
		if cue != "" && strings.Contains(strings.ToLower(question), strings.ToLower(cue)) {
			reply.Calls = append(reply.Calls, callOf(tool, said))
		}
	}
	if reply.Calls == nil {
		reply.Content = Answer(prompt, question)
	}
	return reply
}

// callOf gives each required argument the last code that the user gave, such as A17.
func callOf(tool gjson.Result, said string) toolCall {
	arguments := record.Object{}
	for _, code := range regexp.MustCompile(`\b[A-Z]\d+\b`).FindAllString(said, -1) {
		for _, name := range tool.Get("parameters.required").Array() {
			arguments[name.Str] = code
		}
	}
	call := toolCall{ID: "call_" + tool.Get("name").Str, Type: "function"}
	call.Function.Name, call.Function.Arguments = tool.Get("name").Str, record.Compact(arguments)
	return call
}
