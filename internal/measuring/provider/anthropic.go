package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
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
		option.WithEnvironmentProduction(),
		// Without a timeout of its own the SDK refuses a large max_tokens. Ours comes first.
		option.WithRequestTimeout(cmp.Or(c.Model.Limits.Timeout, time.Hour) + time.Minute),
	}
	if c.BaseURL != nil {
		options = append(options, option.WithBaseURL(c.BaseURL.String()))
	}
	token := variable("ANTHROPIC_AUTH_TOKEN")
	key, err := c.key(c.isAt("api.anthropic.com") && token == "", "ANTHROPIC_API_KEY")
	switch {
	case err != nil:
		return nil, err
	case key != "":
		options = append(options, option.WithAPIKey(key))
	case token != "":
		options = append(options, option.WithAuthToken(token))
	}
	return &anthropicClient{c, anthropic.NewMessageService(options...)}, nil
}

func (c *anthropicClient) Complete(ctx context.Context, request *llm.Request) (*target.Completion, error) {
	if c.Model.Stream {
		return c.stream(ctx, c.params(request))
	}
	var body []byte
	if _, err := c.messages.New(ctx, c.params(request), option.WithResponseBodyInto(&body)); err != nil {
		return nil, c.failure(err)
	}
	return readMessage(body)
}

func (c *anthropicClient) params(request *llm.Request) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{Model: c.Model.Name, MaxTokens: int64(c.Model.MaxTokens)}
	for i, message := range request.Messages {
		blocks := anthropicBlocks(message)
		if request.CachesAfter(i) {
			*blocks[len(blocks)-1].GetCacheControl() = anthropic.NewCacheControlEphemeralParam()
		}
		switch message.Role {
		case llm.System:
			params.System = append(params.System, *blocks[0].OfText)
		case llm.Assistant:
			params.Messages = append(params.Messages, anthropic.NewAssistantMessage(blocks...))
		default:
			params.Messages = append(params.Messages, anthropic.NewUserMessage(blocks...))
		}
	}
	if request.Prefill != "" {
		prefill := anthropic.NewTextBlock(request.Prefill)
		params.Messages = append(params.Messages, anthropic.NewAssistantMessage(prefill))
	}
	for _, tool := range request.Tools {
		schema := param.Override[anthropic.ToolInputSchemaParam](tool.Parameters)
		offered := &anthropic.ToolParam{Name: tool.Name, InputSchema: schema}
		if tool.Description != "" {
			offered.Description = anthropic.String(tool.Description)
		}
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: offered})
	}
	if schema := request.Schema(); schema != nil {
		format := jsontext.Value(`{"type":"json_schema","schema":` + string(schema) + `}`)
		params.OutputConfig.Format = param.Override[anthropic.JSONOutputFormatParam](format)
	}
	return params
}

func anthropicBlocks(message llm.Message) (blocks []anthropic.ContentBlockParamUnion) {
	for _, part := range partsOf(message) {
		switch file := part.File; {
		case file == nil:
			blocks = append(blocks, anthropic.NewTextBlock(part.Text))
		case file.IsPDF():
			blocks = append(blocks, anthropic.NewDocumentBlock(anthropic.Base64PDFSourceParam{Data: base64Of(file)}))
		default:
			blocks = append(blocks, anthropic.NewImageBlockBase64(file.MediaType, base64Of(file)))
		}
	}
	for _, call := range message.Calls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Tool))
	}
	for _, call := range message.Results {
		result := anthropic.NewToolResultBlock(call.ID, call.Result, false)
		if call.Result == "" { // a block of text must not be empty
			result.OfToolResult.Content = nil
		}
		blocks = append(blocks, result)
	}
	return blocks
}

func (c *anthropicClient) stream(ctx context.Context, params anthropic.MessageNewParams) (*target.Completion, error) {
	stream := c.messages.NewStreaming(ctx, params)
	defer stream.Close()
	var whole anthropic.Message
	var firstToken time.Time
	for stream.Next() {
		event := stream.Current()
		if whole.Accumulate(event) != nil {
			return nil, &target.Unreadable{Body: []byte(event.RawJSON())}
		}
		if event.Delta.Text != "" || event.Delta.PartialJSON != "" {
			firstToken = cmp.Or(firstToken, time.Now())
		}
	}
	if err := c.streamFailure(stream.Err(), whole.StopReason != ""); err != nil {
		return nil, err
	}
	completion := messageCompletion(&whole)
	completion.FirstToken = firstToken
	return completion, nil
}

func readMessage(body []byte) (*target.Completion, error) {
	var reply anthropic.Message
	notText := func(block anthropic.ContentBlockUnion) bool {
		return block.Type == "text" && !isText(block.JSON.Text.Raw())
	}
	if !decode(body, &reply) || !isList(reply.JSON.Content.Raw()) || slices.ContainsFunc(reply.Content, notText) {
		return nil, &target.Unreadable{Body: body}
	}
	return messageCompletion(&reply), nil
}

func messageCompletion(reply *anthropic.Message) *target.Completion {
	usage, details := &reply.Usage, &reply.Usage.OutputTokensDetails
	completion := &target.Completion{Model: reply.Model, Finish: string(reply.StopReason)}
	completion.Usage = counted(record.Tokens{
		Input: usage.InputTokens, Output: usage.OutputTokens,
		CacheRead: usage.CacheReadInputTokens, CacheWrite: usage.CacheCreationInputTokens,
		Thinking: ifSent(details.ThinkingTokens, details.JSON.ThinkingTokens.Valid()),
	})
	for _, block := range reply.Content {
		switch block.Type {
		case "text":
			completion.Text += block.Text
		case "tool_use":
			call := target.ToolCall{Tool: block.Name, Arguments: string(block.Input)}
			completion.Calls = append(completion.Calls, call)
		}
	}
	return completion
}
