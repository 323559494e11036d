package provider

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// chatClient speaks Chat Completions.
type chatClient struct {
	*wire
	service openai.ChatCompletionService
	// settings holds what is the same in every request.
	settings openai.ChatCompletionNewParams
}

func newChatClient(w *wire, options []option.RequestOption, atOpenAI bool) *chatClient {
	c := &chatClient{wire: w, service: openai.NewChatCompletionService(append(options, option.WithHTTPClient(w))...)}
	model, limit := w.Model, openai.Int(int64(w.Model.MaxTokens))
	c.settings.Model = model.Name
	if model.TokenParam == "max_completion_tokens" || atOpenAI && model.TokenParam != "max_tokens" {
		c.settings.MaxCompletionTokens = limit
	} else {
		c.settings.MaxTokens = limit
	}
	if model.Temperature != nil {
		c.settings.Temperature = openai.Float(*model.Temperature)
	}
	return c
}

func (c *chatClient) complete(ctx context.Context, request *llm.Request) (*target.Completion, error) {
	params := c.settings
	for i, message := range request.Messages {
		// OpenAI marks the end of a prompt by itself.
		cache := request.CachesAfter(i) && i < len(request.Messages)-1
		if message.Calls != nil || message.Results != nil {
			params.Messages = append(params.Messages, chatToolMessages(message)...)
		} else {
			params.Messages = append(params.Messages, chatMessage(message, cache))
		}
	}
	for _, tool := range request.Tools {
		function := openai.FunctionDefinitionParam{Name: tool.Name}
		function.SetExtraFields(map[string]any{"parameters": tool.Parameters}) // the SDK's map would lose the order
		if tool.Description != "" {
			function.Description = openai.String(tool.Description)
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	if format := request.ResponseFormat; format != nil {
		params.ResponseFormat = param.Override[openai.ChatCompletionNewParamsResponseFormatUnion](format)
	}
	if c.Model.Stream {
		return c.stream(ctx, params)
	}
	var body []byte
	if _, err := c.service.New(ctx, params, option.WithResponseBodyInto(&body)); err != nil {
		return nil, c.failure(err)
	}
	return readChatCompletion(body)
}

func chatMessage(message llm.Message, cache bool) openai.ChatCompletionMessageParamUnion {
	text := openai.ChatCompletionContentPartTextParam{Text: message.Text()}
	text.PromptCacheBreakpoint = openai.NewChatCompletionContentPartTextPromptCacheBreakpointParam()
	switch {
	case message.Role == llm.System && cache:
		return openai.SystemMessage([]openai.ChatCompletionContentPartTextParam{text})
	case message.Role == llm.System:
		return openai.SystemMessage(text.Text)
	case message.Role == llm.Assistant && cache:
		return openai.AssistantMessage([]openai.ChatCompletionAssistantMessageParamContentArrayOfContentPartUnion{
			{OfText: &text},
		})
	case message.Role == llm.Assistant:
		return openai.AssistantMessage(text.Text)
	case message.HasFile():
		return openai.UserMessage(chatParts(message))
	case cache:
		return openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{{OfText: &text}})
	}
	return openai.UserMessage(text.Text)
}

// chatToolMessages gives one message for a round's calls, or one for each of their results.
func chatToolMessages(message llm.Message) (messages []openai.ChatCompletionMessageParamUnion) {
	for _, call := range message.Results {
		messages = append(messages, openai.ToolMessage(call.Result, call.ID))
	}
	if message.Calls == nil {
		return messages
	}
	var asking openai.ChatCompletionAssistantMessageParam
	if text := message.Text(); text != "" {
		asking.Content.OfString = openai.String(text)
	}
	for _, call := range message.Calls {
		function := &openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		function.Function.Name, function.Function.Arguments = call.Tool, call.Arguments
		asked := openai.ChatCompletionMessageToolCallUnionParam{OfFunction: function}
		asking.ToolCalls = append(asking.ToolCalls, asked)
	}
	return []openai.ChatCompletionMessageParamUnion{{OfAssistant: &asking}}
}

func chatParts(message llm.Message) (parts []openai.ChatCompletionContentPartUnionParam) {
	for _, part := range partsOf(message) {
		switch file := part.File; {
		case file == nil:
			parts = append(parts, openai.TextContentPart(part.Text))
		case file.IsPDF():
			parts = append(parts, openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{
				Filename: openai.String(path.Base(file.Name)), FileData: openai.String(dataURL(file)),
			}))
		default:
			image := openai.ChatCompletionContentPartImageImageURLParam{URL: dataURL(file)}
			parts = append(parts, openai.ImageContentPart(image))
		}
	}
	return parts
}

func (c *chatClient) stream(ctx context.Context, params openai.ChatCompletionNewParams) (*target.Completion, error) {
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	stream := c.service.NewStreaming(ctx, params)
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	var usage chatUsage
	var firstToken time.Time
	for stream.Next() {
		chunk := stream.Current()
		for i := range chunk.Choices {
			delta, ok := &chunk.Choices[i].Delta, false
			delta.Content, ok = textOf(delta.JSON.Content.Raw())
			if !ok {
				return nil, &target.Unreadable{Body: []byte(chunk.RawJSON())}
			}
			if firstToken.IsZero() && (delta.Content != "" || len(delta.ToolCalls) > 0) {
				firstToken = time.Now()
			}
		}
		// The accumulator adds counts up, and some servers send a running total with each chunk.
		if chunk.JSON.Usage.Valid() && json.Unmarshal([]byte(chunk.Usage.RawJSON()), &usage) != nil {
			return nil, &target.Unreadable{Body: []byte(chunk.RawJSON())}
		}
		// It also refuses a chunk under another id, and some servers give each its own.
		chunk.ID = whole.ID
		if !whole.AddChunk(chunk) {
			return nil, &target.Unreadable{Body: []byte(chunk.RawJSON())}
		}
	}
	ended := len(whole.Choices) > 0 && whole.Choices[0].FinishReason != ""
	if err := c.streamFailure(stream.Err(), ended); err != nil {
		return nil, err
	}
	choice := &whole.Choices[0]
	completion := &target.Completion{Text: choice.Message.Content, Model: whole.Model, Finish: choice.FinishReason}
	completion.Usage, completion.FirstToken = usage.tokens(), firstToken
	for _, call := range choice.Message.ToolCalls {
		asked := target.ToolCall{Tool: call.Function.Name, Arguments: call.Function.Arguments}
		completion.Calls = append(completion.Calls, asked)
	}
	return withRefusal(completion, choice.Message.Refusal), nil
}

// chatReply is the part of the SDK's type that is read. Decoding that would add a quarter to a run's own time.
type chatReply struct {
	Model   string `json:"model"`
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Message      struct {
			Content   jsontext.Value `json:"content"`
			Refusal   string         `json:"refusal"`
			ToolCalls []struct {
				Function struct {
					Name      string `json:"name"`
					Arguments string `json:"arguments"`
				} `json:"function"`
			} `json:"tool_calls"`
		} `json:"message"`
	} `json:"choices"`
	Usage chatUsage `json:"usage"`
}

type chatUsage struct {
	Prompt        int64 `json:"prompt_tokens"`
	Completion    int64 `json:"completion_tokens"`
	Total         int64 `json:"total_tokens"`
	PromptDetails struct {
		Cached     int64 `json:"cached_tokens"`
		CacheWrite int64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning *int64 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

func (u *chatUsage) tokens() *record.Tokens {
	return openAIUsage{
		prompt: u.Prompt, cacheRead: u.PromptDetails.Cached, cacheWrite: u.PromptDetails.CacheWrite,
		output: u.Completion, total: u.Total, thinking: u.CompletionDetails.Reasoning,
	}.tokens()
}

func readChatCompletion(body []byte) (*target.Completion, error) {
	var reply chatReply
	if json.Unmarshal(body, &reply, jsontext.AllowInvalidUTF8(true)) != nil || len(reply.Choices) == 0 {
		return nil, &target.Unreadable{Body: body}
	}
	choice := &reply.Choices[0]
	text, ok := textOf(string(choice.Message.Content))
	if !ok {
		return nil, &target.Unreadable{Body: body}
	}
	completion := &target.Completion{Text: text, Model: reply.Model, Finish: choice.FinishReason}
	completion.Usage = reply.Usage.tokens()
	for _, call := range choice.Message.ToolCalls {
		asked := target.ToolCall{Tool: call.Function.Name, Arguments: call.Function.Arguments}
		completion.Calls = append(completion.Calls, asked)
	}
	return withRefusal(completion, choice.Message.Refusal), nil
}

func withRefusal(completion *target.Completion, refusal string) *target.Completion {
	if refusal != "" {
		completion.Text, completion.Finish = refusal, target.FinishFiltered
	}
	return completion
}

// textOf reads content that is a text, or a list of parts as Mistral and some gateways send. Reasoning is left out.
func textOf(content string) (text string, ok bool) {
	value := gjson.Parse(content)
	if !value.IsArray() {
		return strings.ToValidUTF8(value.Str, "\uFFFD"), value.Type == gjson.String || value.Type == gjson.Null
	}
	var joined strings.Builder
	for _, part := range value.ForEach {
		kind, words := part.Get("type").Str, part.Get("text")
		switch {
		case kind == "text" && words.Type == gjson.String:
			if !part.Get("thought").Bool() {
				joined.WriteString(words.Str)
			}
		case strings.Contains(kind, "thinking"), strings.HasPrefix(kind, "reasoning"), kind == "reference":
		default:
			return "", false // to pass over it would leave part of an answer
		}
	}
	return joined.String(), true
}
