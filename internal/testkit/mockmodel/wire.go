package mockmodel

import (
	"cmp"
	"io"
	"slices"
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
	type message struct {
		Role    string `json:"role"`
		Content text   `json:"content"`
		Parts   text   `json:"parts"`
	}
	var body struct {
		Model       string    `json:"model"`
		Stream      bool      `json:"stream"`
		System      text      `json:"system"`
		Instruction message   `json:"systemInstruction"`
		Messages    []message `json:"messages"`
		Input       []message `json:"input"`
		Contents    []message `json:"contents"`
	}
	err = json.Unmarshal(r.Body, &body)
	r.Model, r.System, r.Stream = cmp.Or(r.Model, body.Model), string(body.System+body.Instruction.Parts), body.Stream
	for _, message := range slices.Concat(body.Messages, body.Input, body.Contents) {
		message.Content += message.Parts
		switch message.Role {
		case "user":
			r.User = string(message.Content)
		case "assistant", "model":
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

func chatCompletion(r *Reply) object {
	message := object{"role": "assistant", "content": r.Text}
	var calls []object
	for i, call := range r.Calls {
		function := object{"name": call.Tool, "arguments": call.Arguments}
		calls = append(calls, object{"id": callID(i), "type": "function", "function": function})
		message["tool_calls"] = calls
	}
	output := r.OutputTokens + r.ThinkingTokens
	if r.ThinkingInTotal {
		output = r.OutputTokens
	}
	return object{
		"id": "chatcmpl-mock", "object": "chat.completion", "created": 0, "model": r.Model,
		"choices": []object{{
			"index": 0, "message": message,
			"finish_reason": r.stopReason("stop", "tool_calls", "length", "content_filter"),
		}},
		"usage": object{
			"prompt_tokens": r.prompt(), "completion_tokens": output, "total_tokens": r.total(),
			"prompt_tokens_details": object{"cached_tokens": r.CachedTokens, "cache_write_tokens": r.CacheWriteTokens},
		},
	}
}

func anthropicMessage(r *Reply) object {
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
			"input_tokens": r.InputTokens, "output_tokens": r.OutputTokens + r.ThinkingTokens,
			"cache_read_input_tokens": r.CachedTokens, "cache_creation_input_tokens": r.CacheWriteTokens,
		},
	}
}

func converseOutput(r *Reply) object {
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
			"inputTokens": r.InputTokens, "outputTokens": r.OutputTokens + r.ThinkingTokens,
			"cacheReadInputTokens": r.CachedTokens, "cacheWriteInputTokens": r.CacheWriteTokens,
			"totalTokens": r.total(),
		},
		"metrics": object{"latencyMs": 0},
	}
}

func response(r *Reply) object {
	part := object{"type": "output_text", "text": r.Text}
	if r.Refused {
		part = object{"type": "refusal", "refusal": r.Text}
	}
	output := []object{
		{"type": "reasoning", "content": []object{{"type": "reasoning_text", "text": "Let me see."}}},
		{"type": "message", "role": "assistant", "content": []object{part}},
	}
	for i, call := range r.Calls {
		item := object{"type": "function_call", "call_id": callID(i), "name": call.Tool, "arguments": call.Arguments}
		output = append(output, item)
	}
	status, details := "completed", any(nil)
	if reason := r.stopReason("", "", "max_output_tokens", ""); reason != "" {
		status, details = "incomplete", object{"reason": reason}
	}
	return object{
		"model": r.Model, "status": status, "incomplete_details": details, "error": nil, "output": output,
		"usage": object{
			"input_tokens": r.prompt(), "output_tokens": r.OutputTokens + r.ThinkingTokens, "total_tokens": r.total(),
			"input_tokens_details":  object{"cached_tokens": r.CachedTokens, "cache_write_tokens": r.CacheWriteTokens},
			"output_tokens_details": object{"reasoning_tokens": r.ThinkingTokens},
		},
	}
}

func geminiResponse(r *Reply) object {
	parts := []object{{"text": "Let me see.", "thought": true}, {"text": r.Text}}
	for _, call := range r.Calls {
		parts = append(parts, object{"functionCall": object{"name": call.Tool, "args": jsontext.Value(call.Arguments)}})
	}
	return object{
		"modelVersion": r.Model,
		"candidates": []object{{
			"content":      object{"role": "model", "parts": parts},
			"finishReason": r.stopReason("STOP", "STOP", "MAX_TOKENS", "SAFETY"),
		}},
		"usageMetadata": object{
			"promptTokenCount": r.prompt(), "cachedContentTokenCount": r.CachedTokens, "totalTokenCount": r.total(),
			"candidatesTokenCount": r.OutputTokens, "thoughtsTokenCount": r.ThinkingTokens,
		},
	}
}

func (r *Reply) prompt() int { return r.InputTokens + r.CachedTokens + r.CacheWriteTokens }
func (r *Reply) total() int  { return r.prompt() + r.OutputTokens + r.ThinkingTokens }

func callID(i int) string { return "call_" + strconv.Itoa(i) }

func errorBody(provider string, f *Fault) any {
	switch provider {
	case "openai":
		return object{"error": object{"message": f.Message, "type": f.Code, "code": f.Code}}
	case "gemini":
		details := []object{{"reason": f.Code}}
		return object{"error": object{"code": f.Status, "message": f.Message, "details": details}}
	case "anthropic":
		return object{"type": "error", "error": object{"type": f.Code, "message": f.Message}}
	}
	return object{"message": f.Message}
}
