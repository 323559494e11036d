package provider

import (
	"cmp"
	"context"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

func init() { clients["anthropic"] = openAnthropic }

type anthropicClient struct {
	*wire
	messages anthropic.MessageService
}

func openAnthropic(_ context.Context, c *wire) (target.Client, error) {
	options := []option.RequestOption{
		option.WithHTTPClient(c), option.WithMaxRetries(0), option.WithoutOpenTelemetry(),
		// Without a timeout of its own the SDK refuses a large max_tokens. Ours comes first.
		option.WithRequestTimeout(cmp.Or(c.Model.Limits.Timeout, time.Hour) + time.Minute),
	}
	key, token := variable("ANTHROPIC_API_KEY"), variable("ANTHROPIC_AUTH_TOKEN")
	switch {
	case key != "":
		options = append(options, option.WithAPIKey(key))
	case token != "":
		options = append(options, option.WithAuthToken(token))
	case c.BaseURL == nil || c.BaseURL.Host == "api.anthropic.com":
		return nil, missingKey("ANTHROPIC_API_KEY")
	}
	if c.BaseURL == nil {
		options = append(options, option.WithEnvironmentProduction())
	} else {
		options = append(options, option.WithBaseURL(c.BaseURL.String()))
	}
	return &anthropicClient{c, anthropic.NewMessageService(options...)}, nil
}

func (c *anthropicClient) Complete(ctx context.Context, p *llm.Request) (*target.Completion, error) {
	params := anthropic.MessageNewParams{Model: c.Model.Name, MaxTokens: int64(c.Model.MaxTokens)}
	for _, message := range p.Messages {
		if message.Role == llm.System {
			params.System = append(params.System, anthropic.TextBlockParam{Text: message.Text()})
			continue
		}
		newMessage := anthropic.NewUserMessage
		if message.Role == llm.Assistant {
			newMessage = anthropic.NewAssistantMessage
		}
		turn := newMessage(anthropic.NewTextBlock(message.Text()))
		params.Messages = append(params.Messages, turn)
	}
	if p.Prefill != "" {
		params.Messages = append(params.Messages, anthropic.NewAssistantMessage(anthropic.NewTextBlock(p.Prefill)))
	}
	for _, tool := range p.Tools {
		schema := param.Override[anthropic.ToolInputSchemaParam](tool.Parameters)
		offered := &anthropic.ToolParam{Name: tool.Name, InputSchema: schema}
		if tool.Description != "" {
			offered.Description = anthropic.String(tool.Description)
		}
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: offered})
	}
	var body []byte
	if _, err := c.messages.New(ctx, params, option.WithResponseBodyInto(&body)); err != nil {
		return nil, c.failure(err)
	}
	return readMessage(body)
}

type message struct {
	Model      string `json:"model"`
	StopReason string `json:"stop_reason"`
	Content    []struct {
		Type  string         `json:"type"`
		Text  string         `json:"text"`
		Name  string         `json:"name"`
		Input jsontext.Value `json:"input"`
	} `json:"content"`
	Usage struct {
		Input         int64 `json:"input_tokens"`
		Output        int64 `json:"output_tokens"`
		CacheRead     int64 `json:"cache_read_input_tokens"`
		CacheWrite    int64 `json:"cache_creation_input_tokens"`
		OutputDetails struct {
			Thinking *int64 `json:"thinking_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

func readMessage(body []byte) (*target.Completion, error) {
	var reply message
	if err := decode(body, &reply, func() bool { return reply.Content != nil }); err != nil {
		return nil, err
	}
	usage := &reply.Usage
	completion := &target.Completion{Model: reply.Model, Finish: reply.StopReason, Usage: counted(record.Tokens{
		Input: usage.Input, Output: usage.Output, CacheRead: usage.CacheRead, CacheWrite: usage.CacheWrite,
		Thinking: usage.OutputDetails.Thinking,
	})}
	for _, block := range reply.Content {
		switch block.Type {
		case "text":
			completion.Text += block.Text
		case "tool_use":
			call := target.ToolCall{Tool: block.Name, Arguments: string(block.Input)}
			completion.Calls = append(completion.Calls, call)
		}
	}
	return completion, nil
}
