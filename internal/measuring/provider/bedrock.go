package provider

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

type bedrockClient struct {
	wire
	runtime *bedrockruntime.Client
}

func openBedrock(ctx context.Context, c target.Connection) (target.Client, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(c.Model.Region), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("the AWS configuration: %s", c.Secrets.Scrub(err.Error()))
	}
	if settings.Region == "" {
		return nil, errors.New("no AWS region: set region in the suite, or type export AWS_REGION=REGION")
	}
	if variable("AWS_BEARER_TOKEN_BEDROCK") == "" {
		settings.Credentials = keptSecret(settings.Credentials, c.Secrets)
		if _, err := settings.Credentials.Retrieve(ctx); err != nil {
			return nil, fmt.Errorf("no AWS credentials: type aws configure or aws sso login\n%s", c.Secrets.Scrub(err.Error()))
		}
	}
	client := &bedrockClient{wire: wire{
		Connection: c,
		badKey:     []string{"UnrecognizedClientException", "InvalidClientTokenId", "ExpiredTokenException"},
		spent:      []string{"ServiceQuotaExceededException"},
		unknown:    []string{"model identifier is invalid", "on-demand throughput"},
	}}
	client.runtime = bedrockruntime.NewFromConfig(settings, func(o *bedrockruntime.Options) {
		// RetryMaxAttempts comes from AWS_MAX_ATTEMPTS, and would wrap the retryer.
		o.HTTPClient, o.Retryer, o.RetryMaxAttempts = &client.wire, aws.NopRetryer{}, 0
		if c.BaseURL != nil {
			o.BaseEndpoint = new(c.BaseURL.String())
		}
	})
	return client, nil
}

// keptSecret also covers credentials that come from a profile or a role.
func keptSecret(source aws.CredentialsProvider, secrets *secret.Set) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		credentials, err := source.Retrieve(ctx)
		secrets.Add(credentials.AccessKeyID)
		secrets.Add(credentials.SecretAccessKey)
		secrets.Add(credentials.SessionToken)
		return credentials, err
	})
}

func (c *bedrockClient) Complete(ctx context.Context, p *target.Prompt) (*target.Completion, error) {
	output, err := c.runtime.Converse(ctx, c.input(p))
	if garbled, ok := errors.AsType[*smithy.DeserializationError](err); ok {
		return nil, &target.Unreadable{Body: garbled.Snapshot}
	}
	if err != nil {
		return nil, c.failure(err)
	}
	return readConverse(output)
}

func (c *bedrockClient) input(p *target.Prompt) *bedrockruntime.ConverseInput {
	input := &bedrockruntime.ConverseInput{
		ModelId: &c.Model.Name,
		Messages: []types.Message{{
			Role: types.ConversationRoleUser, Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: p.User}},
		}},
		InferenceConfig: &types.InferenceConfiguration{MaxTokens: new(int32(min(c.Model.MaxTokens, math.MaxInt32)))},
	}
	if c.Model.Temperature != nil {
		input.InferenceConfig.Temperature = new(float32(*c.Model.Temperature))
	}
	if p.System != "" {
		input.System = []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: p.System}}
	}
	if len(p.Extra) > 0 {
		input.AdditionalModelRequestFields = document.NewLazyDocument(p.Extra)
	}
	if len(p.Tools) > 0 {
		input.ToolConfig = &types.ToolConfiguration{}
	}
	for _, tool := range p.Tools {
		offered := types.ToolSpecification{
			Name: &tool.Name, InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(schemaOf(tool.Parameters))},
		}
		if tool.Description != "" {
			offered.Description = &tool.Description
		}
		input.ToolConfig.Tools = append(input.ToolConfig.Tools, &types.ToolMemberToolSpec{Value: offered})
	}
	return input
}

func readConverse(output *bedrockruntime.ConverseOutput) (*target.Completion, error) {
	reply, ok := output.Output.(*types.ConverseOutputMemberMessage)
	if !ok {
		return nil, &target.Unreadable{}
	}
	completion := &target.Completion{Finish: finish(string(output.StopReason))}
	if usage := output.Usage; usage != nil {
		count := func(tokens *int32) int64 { return int64(aws.ToInt32(tokens)) }
		completion.Usage = counted(record.Tokens{
			Input: count(usage.InputTokens), Output: count(usage.OutputTokens),
			CacheRead: count(usage.CacheReadInputTokens), CacheWrite: count(usage.CacheWriteInputTokens),
		})
	}
	for _, block := range reply.Value.Content {
		switch block := block.(type) {
		case *types.ContentBlockMemberText:
			completion.Text += block.Value
		case *types.ContentBlockMemberToolUse:
			if block.Value.Input == nil {
				return nil, &target.Unreadable{}
			}
			arguments, err := block.Value.Input.MarshalSmithyDocument()
			if err != nil {
				return nil, &target.Unreadable{}
			}
			completion.Calls = append(completion.Calls, target.Call{Tool: aws.ToString(block.Value.Name), Arguments: string(arguments)})
		}
	}
	return completion, nil
}
