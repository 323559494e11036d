package mockmodel

import (
	"cmp"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// text is a string, or blocks that each have a "text".
type text string

func (t *text) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, (*string)(t))
	}
	var blocks []struct {
		Text text `json:"text"`
	}
	err := json.UnmarshalDecode(dec, &blocks)
	for _, block := range blocks {
		*t += block.Text
	}
	return err
}

func (r *Request) read() (err error) {
	r.Body, err = io.ReadAll(r.HTTP.Body)
	if err != nil {
		return err
	}
	var body struct {
		Model    string `json:"model"`
		System   text   `json:"system"`
		Messages []struct {
			Role    string `json:"role"`
			Content text   `json:"content"`
		} `json:"messages"`
	}
	err = json.Unmarshal(r.Body, &body)
	r.Model, r.System = cmp.Or(r.Model, body.Model), string(body.System)
	for _, message := range body.Messages {
		switch message.Role {
		case "user":
			r.User = string(message.Content)
		case "assistant":
			r.Prefill = string(message.Content)
		default:
			r.System = string(message.Content)
		}
	}
	return err
}

// object keeps each format readable as the JSON that it is.
type object = map[string]any

func (r *Reply) stopReason(done, tools, truncated, refused string) string {
	switch {
	case r.Finish != "":
		return r.Finish
	case r.Refused:
		return refused
	case r.Truncated:
		return truncated
	case len(r.Calls) > 0:
		return tools
	}
	return done
}

func chatCompletion(r *Reply) any {
	message := object{"role": "assistant", "content": r.Text}
	var calls []object
	for i, call := range r.Calls {
		function := object{"name": call.Tool, "arguments": call.Arguments}
		calls = append(calls, object{"id": callID(i), "type": "function", "function": function})
		message["tool_calls"] = calls
	}
	return object{
		"id": "chatcmpl-mock", "object": "chat.completion", "created": 0, "model": r.Model,
		"choices": []any{object{
			"index": 0, "message": message,
			"finish_reason": r.stopReason("stop", "tool_calls", "length", "content_filter"),
		}},
		"usage": object{
			"prompt_tokens": r.InputTokens + r.CachedTokens, "completion_tokens": r.OutputTokens,
			"total_tokens":          r.InputTokens + r.CachedTokens + r.OutputTokens,
			"prompt_tokens_details": object{"cached_tokens": r.CachedTokens},
		},
	}
}

func anthropicMessage(r *Reply) any {
	var content []object
	if r.Text != "" {
		content = append(content, object{"type": "text", "text": r.Text})
	}
	for i, call := range r.Calls {
		input := jsontext.Value(call.Arguments)
		content = append(content, object{"type": "tool_use", "id": callID(i), "name": call.Tool, "input": input})
	}
	return object{
		"id": "msg_mock", "type": "message", "role": "assistant", "model": r.Model, "content": content,
		"stop_reason": r.stopReason("end_turn", "tool_use", "max_tokens", "refusal"),
		"usage": object{
			"input_tokens": r.InputTokens, "output_tokens": r.OutputTokens, "cache_read_input_tokens": r.CachedTokens,
		},
	}
}

func converseOutput(r *Reply) any {
	var content []object
	if r.Text != "" {
		content = append(content, object{"text": r.Text})
	}
	for i, call := range r.Calls {
		use := object{"toolUseId": callID(i), "name": call.Tool, "input": jsontext.Value(call.Arguments)}
		content = append(content, object{"toolUse": use})
	}
	return object{
		"output":     object{"message": object{"role": "assistant", "content": content}},
		"stopReason": r.stopReason("end_turn", "tool_use", "max_tokens", "content_filtered"),
		"usage": object{
			"inputTokens": r.InputTokens, "outputTokens": r.OutputTokens, "cacheReadInputTokens": r.CachedTokens,
			"totalTokens": r.InputTokens + r.CachedTokens + r.OutputTokens,
		},
		"metrics": object{"latencyMs": 0},
	}
}

func callID(i int) string { return "call_" + strconv.Itoa(i) }

func errorBody(provider string, f *Fault) any {
	switch provider {
	case "openai":
		return object{"error": object{"message": f.Message, "type": f.Code, "code": f.Code}}
	case "anthropic":
		return object{"type": "error", "error": object{"type": f.Code, "message": f.Message}}
	}
	return object{"message": f.Message}
}
