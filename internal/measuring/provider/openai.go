package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/option"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

func init() { clients["openai"] = openOpenAI }

// openAIClient speaks both of OpenAI's APIs.
type openAIClient struct {
	chat      *chatClient
	responses *responsesClient
}

func openOpenAI(_ context.Context, c *wire) (target.Client, error) {
	options := []option.RequestOption{option.WithMaxRetries(0), option.WithEnvironmentProduction()}
	if c.BaseURL != nil {
		options = append(options, option.WithBaseURL(c.BaseURL.String()))
	}
	own, azure := c.isAt("api.openai.com"), c.BaseURL != nil && isAzure(c.BaseURL.Hostname())
	variables := []string{"OPENAI_API_KEY"}
	if azure {
		variables = []string{"AZURE_OPENAI_API_KEY", "OPENAI_API_KEY"}
	}
	key, err := c.key(own || azure, variables...)
	switch {
	case err != nil:
		return nil, err
	case azure:
		// Azure takes its key in this header alone: Authorization is for its tokens.
		options = append(options, option.WithHeader("Api-Key", key))
	case key != "":
		options = append(options, option.WithAPIKey(key))
	}
	// These go with the usual key, and not with that of another account or server.
	if id := variable("OPENAI_ORG_ID"); id != "" && c.Model.KeyVariable == "" {
		options = append(options, option.WithOrganization(id))
	}
	if id := variable("OPENAI_PROJECT_ID"); id != "" && c.Model.KeyVariable == "" {
		options = append(options, option.WithProject(id))
	}
	options = slices.Clip(options)
	responses, err := newResponsesClient(*c, options)
	return &openAIClient{newChatClient(c, options, own), responses}, err
}

// isAzure knows the hosts of Azure's model services. Others under azure.com are anybody's machines.
func isAzure(host string) bool {
	_, service, _ := strings.Cut(strings.ToLower(host), ".")
	return slices.Contains([]string{
		"openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com", "api.cognitive.microsoft.com",
		"openai.azure.us", "openai.azure.cn",
	}, service)
}

func (c *openAIClient) Complete(ctx context.Context, request *llm.Request) (*target.Completion, error) {
	if request.Responses {
		return c.responses.complete(ctx, request)
	}
	return c.chat.complete(ctx, request)
}

// openAIUsage is the counts of either API. The prompt includes the cached tokens.
type openAIUsage struct {
	prompt, cacheRead, cacheWrite, output, total int64
	thinking                                     *int64
}

func (u openAIUsage) tokens() *record.Tokens {
	// Some servers leave thinking out of the output, and count it in the total alone.
	if unlisted := u.total - u.prompt - u.output; unlisted > 0 {
		u.output, u.thinking = u.output+unlisted, &unlisted
	}
	return counted(record.Tokens{
		Input: u.prompt - u.cacheRead - u.cacheWrite, Output: u.output,
		CacheRead: u.cacheRead, CacheWrite: u.cacheWrite, Thinking: u.thinking,
	})
}

func dataURL(file *llm.File) string { return "data:" + file.MediaType + ";base64," + base64Of(file) }
