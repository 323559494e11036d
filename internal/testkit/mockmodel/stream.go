package mockmodel

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// stream sends a reply as server-sent events, a word at a time. A broken stream ends after the text.
func (r *Reply) stream(w http.ResponseWriter, api string) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(name string, event object) {
		if name != "" {
			event["type"] = name
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	switch api {
	case "chat":
		r.streamChat(send)
	case "messages":
		r.streamMessage(send)
	default:
		for word := range strings.SplitAfterSeq(r.Text, " ") {
			send("response.output_text.delta", object{"delta": word})
		}
		if !r.BreakStream {
			send("response.completed", object{"response": response(r)})
		}
	}
}

func (r *Reply) streamChat(send func(string, object)) {
	whole := chatCompletion(r)
	choice := whole["choices"].([]object)[0]
	chunk := func(delta object, finish any) {
		choices := []object{{"delta": delta, "finish_reason": finish}}
		send("", object{"id": whole["id"], "model": r.Model, "choices": choices})
	}
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		chunk(object{"content": word}, nil)
	}
	if r.BreakStream {
		return
	}
	for i, call := range r.Calls {
		half := len(call.Arguments) / 2
		first, rest := object{"name": call.Tool, "arguments": call.Arguments[:half]}, call.Arguments[half:]
		chunk(object{"tool_calls": []object{{"index": i, "id": callID(i), "type": "function", "function": first}}}, nil)
		chunk(object{"tool_calls": []object{{"index": i, "function": object{"arguments": rest}}}}, nil)
	}
	chunk(object{}, choice["finish_reason"])
	send("", object{"id": whole["id"], "model": r.Model, "choices": []object{}, "usage": whole["usage"]})
}

func (r *Reply) streamMessage(send func(string, object)) {
	whole := anthropicMessage(r)
	usage := whole["usage"].(object)
	output := usage["output_tokens"]
	usage["output_tokens"] = 1
	send("message_start", object{"message": object{"role": "assistant", "model": r.Model, "usage": usage}})
	send("content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		send("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": word}})
	}
	if r.BreakStream {
		return
	}
	send("content_block_stop", object{"index": 0})
	for i, call := range r.Calls {
		block := object{"type": "tool_use", "id": callID(i), "name": call.Tool, "input": object{}}
		delta := object{"type": "input_json_delta", "partial_json": call.Arguments}
		send("content_block_start", object{"index": i + 1, "content_block": block})
		send("content_block_delta", object{"index": i + 1, "delta": delta})
		send("content_block_stop", object{"index": i + 1})
	}
	delta := object{"stop_reason": whole["stop_reason"]}
	send("message_delta", object{"delta": delta, "usage": object{"output_tokens": output}})
	send("message_stop", object{})
}
