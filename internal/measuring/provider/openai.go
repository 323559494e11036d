package provider

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

func init() { clients["openai"] = openOpenAI }

type openAIClient struct {
	*wire
	chat openai.ChatCompletionService
	// settings holds what is the same in every request.
	settings openai.ChatCompletionNewParams
}

func openOpenAI(_ context.Context, c *wire) (target.Client, error) {
	client := &openAIClient{wire: c}
	options := []option.RequestOption{option.WithHTTPClient(c), option.WithMaxRetries(0)}
	key, own := variable("OPENAI_API_KEY"), c.BaseURL == nil || c.BaseURL.Host == "api.openai.com"
	if own && key == "" {
		return nil, missingKey("OPENAI_API_KEY")
	}
	if c.BaseURL == nil {
		options = append(options, option.WithEnvironmentProduction())
	} else {
		options = append(options, option.WithBaseURL(c.BaseURL.String()))
	}
	switch {
	case c.BaseURL != nil && isAzure(c.BaseURL.Hostname()):
		// Azure takes its key in this header alone: Authorization is for its tokens.
		key = cmp.Or(variable("AZURE_OPENAI_API_KEY"), key)
		if key == "" {
			return nil, missingKey("AZURE_OPENAI_API_KEY")
		}
		options = append(options, option.WithHeader("Api-Key", key))
	case key != "":
		options = append(options, option.WithAPIKey(key))
	}
	if id := variable("OPENAI_ORG_ID"); id != "" {
		options = append(options, option.WithOrganization(id))
	}
	if id := variable("OPENAI_PROJECT_ID"); id != "" {
		options = append(options, option.WithProject(id))
	}
	client.chat = openai.NewChatCompletionService(options...)

	model, limit := c.Model, openai.Int(int64(c.Model.MaxTokens))
	client.settings.Model = model.Name
	if model.TokenParam == "max_completion_tokens" || own && model.TokenParam != "max_tokens" {
		client.settings.MaxCompletionTokens = limit
	} else {
		client.settings.MaxTokens = limit
	}
	if model.Temperature != nil {
		client.settings.Temperature = openai.Float(*model.Temperature)
	}
	return client, nil
}

// isAzure knows the hosts of Azure's model services. Others under azure.com are anybody's machines.
func isAzure(host string) bool {
	_, service, _ := strings.Cut(strings.ToLower(host), ".")
	return slices.Contains([]string{
		"openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com", "api.cognitive.microsoft.com",
		"openai.azure.us", "openai.azure.cn",
	}, service)
}

func (c *openAIClient) Complete(ctx context.Context, p *llm.Request) (*target.Completion, error) {
	params := c.settings
	for _, message := range p.Messages {
		switch message.Role {
		case llm.System:
			params.Messages = append(params.Messages, openai.SystemMessage(message.Text()))
		case llm.Assistant:
			params.Messages = append(params.Messages, openai.AssistantMessage(message.Text()))
		default:
			params.Messages = append(params.Messages, openai.UserMessage(message.Text()))
		}
	}
	for _, tool := range p.Tools {
		function := openai.FunctionDefinitionParam{Name: tool.Name}
		function.SetExtraFields(map[string]any{"parameters": tool.Parameters}) // the SDK's map would lose the order
		if tool.Description != "" {
			function.Description = openai.String(tool.Description)
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	if len(p.ResponseFormat) > 0 {
		params.ResponseFormat = param.Override[openai.ChatCompletionNewParamsResponseFormatUnion](p.ResponseFormat)
	}
	var body []byte
	if _, err := c.chat.New(ctx, params, option.WithResponseBodyInto(&body)); err != nil {
		return nil, c.failure(err)
	}
	return readChatCompletion(body)
}

type chatCompletion struct {
	Model   string `json:"model"`
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Message      struct {
			Content   string `json:"content"`
			Refusal   string `json:"refusal"`
			ToolCalls []struct {
				Function struct {
					Name      string `json:"name"`
					Arguments string `json:"arguments"`
				} `json:"function"`
			} `json:"tool_calls"`
		} `json:"message"`
	} `json:"choices"`
	Usage struct {
		Prompt        int64 `json:"prompt_tokens"`
		Completion    int64 `json:"completion_tokens"`
		PromptDetails struct {
			Cached     int64 `json:"cached_tokens"`
			CacheWrite int64 `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
		CompletionDetails struct {
			Reasoning *int64 `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
	} `json:"usage"`
}

func readChatCompletion(body []byte) (*target.Completion, error) {
	var reply chatCompletion
	if err := decode(body, &reply, func() bool { return len(reply.Choices) > 0 }); err != nil {
		return nil, err
	}
	choice, usage := &reply.Choices[0], &reply.Usage
	completion := &target.Completion{Text: choice.Message.Content, Model: reply.Model, Finish: choice.FinishReason}
	if choice.Message.Refusal != "" {
		completion.Text, completion.Finish = choice.Message.Refusal, target.FinishFiltered
	}
	for _, call := range choice.Message.ToolCalls {
		asked := target.ToolCall{Tool: call.Function.Name, Arguments: call.Function.Arguments}
		completion.Calls = append(completion.Calls, asked)
	}
	cache := usage.PromptDetails
	completion.Usage = counted(record.Tokens{
		Input: usage.Prompt - cache.Cached - cache.CacheWrite, Output: usage.Completion,
		CacheRead: cache.Cached, CacheWrite: cache.CacheWrite, Thinking: usage.CompletionDetails.Reasoning,
	})
	return completion, nil
}
