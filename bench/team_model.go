//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// shopModel follows the agent's prompts, embeds and judges. No two of its replies are alike.
type shopModel struct {
	calls atomic.Int64
	// unlucky makes every new answer and verdict a bad one, which is the worst that chance can do.
	unlucky atomic.Bool
}

// shopModels counts the agent's, the judge's and that of the embeddings. Each may be checked once a day.
const shopModels = 3

var (
	topics      = []string{"refund", "deliver"}
	orderNumber = regexp.MustCompile(`ORD-\d+`)
)

func (m *shopModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(m.reply(r.URL.Path, body))
}

func (m *shopModel) reply(path string, body []byte) []byte {
	n, request := m.calls.Add(1), gjson.ParseBytes(body)
	name := request.Get("model").Str
	head := fmt.Sprintf(`"model":%q,"usage":{"prompt_tokens":%d,"completion_tokens":20}`, name, len(body)/4)
	if strings.HasSuffix(path, embeddingsPath) {
		return fmt.Appendf(nil, `{%s,"data":[{"embedding":%s}]}`, head, embedding(request.Get("input").Str, n))
	}
	text, order := m.say(request, n)
	calls := "null"
	if order != "" {
		const format = `[{"id":"call-%d","type":"function","function":{"name":"lookup","arguments":%q}}]`
		calls = fmt.Sprintf(format, n, `{"order":"`+order+`"}`)
	}
	const choice = `{"finish_reason":"stop","message":{"role":"assistant","content":%s,"tool_calls":%s}}`
	return fmt.Appendf(nil, `{%s,"choices":[`+choice+`]}`, head, must(json.Marshal(text)), calls)
}

// embedding has a dimension for each product and topic, and one that only makes it unique.
func embedding(text string, n int64) []byte {
	vector := []float64{float64(n) / 1e9}
	for _, word := range slices.Concat(products, topics) {
		vector = append(vector, float64(min(1, strings.Count(text, word))))
	}
	return must(json.Marshal(vector))
}

// say gives the text of a reply, or the order that it wants looked up.
func (m *shopModel) say(request gjson.Result, n int64) (text, order string) {
	messages := request.Get("messages.#.content").Array()
	system, question, last := messages[0].Str, messages[min(1, len(messages)-1)].Str, messages[len(messages)-1].Str
	switch {
	case request.Get("model").Str == judgeModel:
		score := 0.85 + float64(n%11)/100
		if m.unlucky.Load() || !strings.Contains(request.Raw, "Thank you") {
			score = 0.2
		}
		return fmt.Sprintf(`{"reason":"verdict %d","score":%.2f,"pass":%t}`, n, score, score > 0.5), ""
	case strings.HasPrefix(system, "Route"):
		return fmt.Sprintf("%s #%d", routeOf(system, question), n), ""
	case len(messages) == 2 && strings.Contains(request.Get("tools").Raw, "status"):
		return "", orderNumber.FindString(question)
	}
	text = "Please see our website."
	if strings.Contains(system, "Quote what you are given") && !m.unlucky.Load() {
		text = last
	}
	if strings.Contains(system, "Be polite") {
		text = "Thank you for asking. " + text
	}
	return fmt.Sprintf("%s (#%d)", text, n), ""
}

// routeOf reads the lines "WORD: ROUTE" of the router's prompt.
func routeOf(prompt, question string) string {
	for line := range strings.Lines(prompt) {
		word, route, isRule := strings.Cut(strings.TrimSpace(line), ": ")
		if isRule && strings.Contains(question, word) {
			return route
		}
	}
	return "refunds"
}
