//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"os"
	"strings"
	"text/template"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// This file is a shop's agent. It routes a question, then retrieves a passage or calls a tool, and formats the answer.
// All that a change can edit is in its files: reply.tmpl stands for its plain code.

func init() { roles["shop-agent"] = shopWorker }

const (
	chatPath       = "/chat/completions"
	embeddingsPath = "/embeddings"
)

type agent struct {
	files fs.FS
	// post sends a request to the model.
	post    func(path string, body []byte) []byte
	chunks  []string
	vectors []gjson.Result
}

type message struct {
	Role       string         `json:"role"`
	Content    string         `json:"content"`
	ToolCalls  jsontext.Value `json:"tool_calls,omitzero"`
	ToolCallID string         `json:"tool_call_id,omitzero"`
}

func (a *agent) read(name string) string { return string(must(fs.ReadFile(a.files, name))) }

func (a *agent) setting(name string) gjson.Result { return gjson.Get(a.read("settings.json"), name) }

// index cuts the handbook into chunks and embeds each.
func (a *agent) index() {
	size, prefix := int(a.setting("chunk_lines").Int()), a.setting("chunk_prefix").Str
	for _, name := range must(fs.Glob(a.files, "handbook/*")) {
		for rest := strings.Split(strings.TrimSpace(a.read(name)), "\n"); len(rest) > 0; {
			n := min(size, len(rest))
			chunk := prefix + strings.Join(rest[:n], " ")
			a.chunks, a.vectors, rest = append(a.chunks, chunk), append(a.vectors, a.embed(chunk)), rest[n:]
		}
	}
}

func (a *agent) embed(text string) gjson.Result {
	body := fmt.Appendf(nil, `{"model":"text-embedding-3-small","input":%s}`, must(json.Marshal(text)))
	return gjson.GetBytes(a.post(embeddingsPath, body), "data.0.embedding")
}

func (a *agent) retrieve(question string) (passage string) {
	query, best := a.embed(question).Array(), 0.0
	for i, vector := range a.vectors {
		similarity := 0.0
		for k, value := range vector.Array() {
			similarity += value.Float() * query[k].Float()
		}
		if similarity > best {
			passage, best = a.chunks[i], similarity
		}
	}
	return passage
}

func (a *agent) chat(tools string, messages ...message) gjson.Result {
	const format = `{"model":"gpt-4o","temperature":%v,"tools":[%s],"messages":%s}`
	body := fmt.Appendf(nil, format, a.setting("temperature"), tools, must(json.Marshal(messages)))
	return gjson.GetBytes(a.post(chatPath, body), "choices.0.message")
}

func (a *agent) system(prompt string) message {
	return message{Role: "system", Content: a.read("prompts/" + prompt + ".txt")}
}

func (a *agent) answer(question string) string {
	user := message{Role: "user", Content: question}
	route, _, _ := strings.Cut(a.chat("", a.system("router"), user).Get("content").Str, " ")
	var reply gjson.Result
	if route == "orders" {
		reply = a.answerWithTool(user)
	} else {
		reply = a.chat("", a.system(route), user, message{Role: "user", Content: a.retrieve(question)})
	}
	var text strings.Builder
	check(must(template.New("").Parse(a.read("reply.tmpl"))).Execute(&text, reply.Get("content").Str))
	return strings.TrimSpace(text.String())
}

func (a *agent) answerWithTool(user message) gjson.Result {
	tool := a.read("tools/lookup.json")
	reply := a.chat(tool, a.system("orders"), user)
	calls := reply.Get("tool_calls")
	if !calls.IsArray() {
		return reply
	}
	order := gjson.Get(calls.Get("0.function.arguments").Str, "order").Str
	found := gjson.Get(a.read("tools/orders.json"), order+"."+a.setting("order_field").Str)
	return a.chat(tool, a.system("orders"), user,
		message{Role: "assistant", ToolCalls: jsontext.Value(calls.Raw)},
		message{Role: "tool", ToolCallID: calls.Get("0.id").Str, Content: found.Str})
}

// postTo sends requests as an SDK would.
func postTo(base string) func(string, []byte) []byte {
	return func(path string, body []byte) []byte {
		request := must(http.NewRequest(http.MethodPost, base+path, bytes.NewReader(body)))
		request.Header.Set("Authorization", "Bearer "+os.Getenv("OPENAI_API_KEY"))
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer response.Body.Close()
		reply := must(io.ReadAll(response.Body))
		if response.StatusCode != http.StatusOK {
			log.Panicf("%s: %s", response.Status, reply)
		}
		return reply
	}
}

// shopWorker speaks the jsonl protocol.
func shopWorker([]string) {
	a := &agent{files: os.DirFS("."), post: postTo(os.Getenv("OPENAI_BASE_URL"))}
	a.index()
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		answer := a.answer(gjson.GetBytes(requests.Bytes(), "vars.q").Str)
		fmt.Printf("{\"output\": %s}\n", must(json.Marshal(answer)))
	}
}
