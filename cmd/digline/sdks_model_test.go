package main

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// sdkModel sends all the events and fields that the real SDKs insist on. No two of its replies are alike.
type sdkModel struct {
	*httptest.Server
	// requests counts all that came, and paid those with the key.
	requests, paid atomic.Int64
}

const sdkKey = "sk-dummy-0123456789abcdefghij"

func serveSDKModel(t *testing.T) *sdkModel {
	m := &sdkModel{}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

var toolResult = regexp.MustCompile(`"(tool|tool_result|function_call_output)"`)

// sdkReply is one reply in both of its forms.
type sdkReply struct {
	whole  string
	events []string
}

func (m *sdkModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.requests.Add(1)
	if r.Header.Get("Authorization") != "Bearer "+sdkKey && r.Header.Get("X-Api-Key") != sdkKey {
		http.Error(w, `{"error":{"message":"no such key"}}`, http.StatusUnauthorized)
		return
	}
	n := m.paid.Add(1)
	body, _ := io.ReadAll(r.Body)
	request := gjson.ParseBytes(body)
	callsTool := request.Get("tools.0").Exists() && !toolResult.Match(body)
	var reply sdkReply
	switch path.Base(r.URL.Path) {
	case "completions":
		reply = chatReply(callsTool)
	case "responses":
		reply = responsesReply(callsTool)
	case "messages":
		reply = messagesReply(callsTool)
	case "embeddings":
		reply = embeddingsReply(n, request.Get("encoding_format").Str)
	default:
		http.NotFound(w, r)
		return
	}
	fill := strings.NewReplacer("@N", fmt.Sprint(n), "@MODEL", request.Get("model").Str, "\n", "", "\t", "").Replace
	if !request.Get("stream").Bool() {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = io.WriteString(packed, fill(reply.whole))
		_ = packed.Close()
		return
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for _, event := range reply.events {
		if name := gjson.Get(event, "type").Str; name != "" {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", fill(event))
		_ = http.NewResponseController(w).Flush()
	}
}

const (
	sdkText      = `"Answer @N"`
	sdkArguments = `"{\"order\":7}"`
)

func chatReply(callsTool bool) sdkReply {
	const (
		head  = `{"id":"chatcmpl-@N","created":@N,"model":"@MODEL",`
		usage = `"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}`
		chunk = head + `"object":"chat.completion.chunk",`
	)
	message, finish := `{"role":"assistant","content":`+sdkText+`}`, `"finish_reason":"stop"`
	if callsTool {
		message = `{"role":"assistant","content":null,"tool_calls":[{"index":0,"id":"call_@N","type":"function",
			"function":{"name":"lookup","arguments":` + sdkArguments + `}}]}`
		finish = `"finish_reason":"tool_calls"`
	}
	return sdkReply{
		whole: head + `"object":"chat.completion","choices":[{"index":0,"message":` + message + `,` + finish + `}],` + usage,
		events: []string{
			chunk + `"choices":[{"index":0,"delta":` + message + `}]}`,
			chunk + `"choices":[{"index":0,"delta":{},` + finish + `}]}`,
			chunk + `"choices":[],` + usage,
			"[DONE]",
		},
	}
}

func responsesReply(callsTool bool) sdkReply {
	const (
		head = `{"id":"resp_@N","object":"response","created_at":@N,"model":"@MODEL","error":null,
			"parallel_tool_calls":true,"tool_choice":"auto","tools":[],`
		usage = `"usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15,
			"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}}}`
		place = `"item_id":"item_@N","output_index":0,"content_index":0,`
	)
	opening := `{"id":"item_@N","type":"message","role":"assistant","content":[`
	item := opening + `{"type":"output_text","annotations":[],"text":` + sdkText + `}],"status":"completed"}`
	opening += `],"status":"in_progress"}`
	pieces := []string{
		`{"type":"response.content_part.added",` + place + `"part":{"type":"output_text","annotations":[],"text":""}}`,
		`{"type":"response.output_text.delta",` + place + `"logprobs":[],"delta":` + sdkText + `}`,
	}
	if callsTool {
		opening = `{"id":"item_@N","type":"function_call","call_id":"call_@N","name":"lookup","arguments":`
		item = opening + sdkArguments + `,"status":"completed"}`
		opening += `"","status":"in_progress"}`
		pieces = []string{`{"type":"response.function_call_arguments.delta",` + place + `"delta":` + sdkArguments + `}`}
	}
	whole := head + `"status":"completed","output":[` + item + `],` + usage
	events := []string{
		`{"type":"response.created","response":` + head + `"status":"in_progress","output":[]}}`,
		`{"type":"response.output_item.added","output_index":0,"item":` + opening + `}`,
	}
	return sdkReply{whole, append(append(events, pieces...),
		`{"type":"response.output_item.done","output_index":0,"item":`+item+`}`,
		`{"type":"response.completed","response":`+whole+`}`,
	)}
}

func messagesReply(callsTool bool) sdkReply {
	const head = `{"id":"msg_@N","type":"message","role":"assistant","model":"@MODEL",
		"usage":{"input_tokens":10,"output_tokens":5},`
	block, opening := `{"type":"text","text":`+sdkText+`}`, `{"type":"text","text":""}`
	delta, stop := `{"type":"text_delta","text":`+sdkText+`}`, `"stop_reason":"end_turn","stop_sequence":null`
	if callsTool {
		const call = `{"type":"tool_use","id":"toolu_@N","name":"lookup","input":`
		block, opening = call+`{"order":7}}`, call+`{}}`
		delta = `{"type":"input_json_delta","partial_json":` + sdkArguments + `}`
		stop = `"stop_reason":"tool_use","stop_sequence":null`
	}
	return sdkReply{
		whole: head + `"content":[` + block + `],` + stop + `}`,
		events: []string{
			`{"type":"message_start","message":` + head + `"content":[]}}`,
			`{"type":"content_block_start","index":0,"content_block":` + opening + `}`,
			`{"type":"ping"}`,
			`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{` + stop + `},"usage":{"output_tokens":5}}`,
			`{"type":"message_stop"}`,
		},
	}
}

func embeddingsReply(n int64, encoding string) sdkReply {
	vector := "[@N]"
	if encoding == "base64" {
		packed := binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(n)))
		vector = `"` + base64.StdEncoding.EncodeToString(packed) + `"`
	}
	return sdkReply{whole: `{"object":"list","model":"@MODEL","usage":{"prompt_tokens":5,"total_tokens":5},
		"data":[{"object":"embedding","index":0,"embedding":` + vector + `}]}`}
}
