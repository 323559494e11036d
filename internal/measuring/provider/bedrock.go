package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/auth/bearer"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/tidwall/sjson"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

func init() { clients["bedrock"] = openBedrock }

type bedrockClient struct {
	*wire
	runtime *bedrockruntime.Client
}

func openBedrock(ctx context.Context, c *wire) (target.Client, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(c.Model.Region), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("the AWS configuration: %s", c.Secrets.Scrub(err.Error()))
	}
	if settings.Region == "" {
		return nil, errors.New("no AWS region: set region in the suite, or type export AWS_REGION=REGION")
	}
	token, err := c.key(false, "AWS_BEARER_TOKEN_BEDROCK")
	if err != nil {
		return nil, err
	}
	if token == "" {
		settings.Credentials = keptSecret(settings.Credentials, c.Secrets)
		_, err := settings.Credentials.Retrieve(ctx)
		if err != nil && c.Dummy != nil {
			token = c.Dummy("AWS_BEARER_TOKEN_BEDROCK")
		} else if err != nil {
			cause := c.Secrets.Scrub(err.Error())
			return nil, fmt.Errorf("no AWS credentials: type aws configure or aws sso login\n%s", cause)
		}
	}
	c.extra = nil // the body is signed before it reaches the wire
	client := &bedrockClient{wire: c}
	client.runtime = bedrockruntime.NewFromConfig(settings, func(o *bedrockruntime.Options) {
		// RetryMaxAttempts comes from AWS_MAX_ATTEMPTS, and would wrap the retryer.
		o.HTTPClient, o.Retryer, o.RetryMaxAttempts = c, aws.NopRetryer{}, 0
		if token != "" {
			o.BearerAuthTokenProvider = bearer.StaticTokenProvider{Token: bearer.Token{Value: token}}
			o.AuthSchemePreference = []string{"httpBearerAuth"}
		}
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

func (c *bedrockClient) Complete(ctx context.Context, p *llm.Request) (*target.Completion, error) {
	output, err := c.runtime.Converse(ctx, c.input(p), bedrockruntime.WithAPIOptions(c.withUsersJSON(p)))
	if garbled, ok := errors.AsType[*smithy.DeserializationError](err); ok {
		return nil, &target.Unreadable{Body: garbled.Snapshot}
	}
	if err != nil {
		return nil, c.failure(err)
	}
	return readConverse(output)
}

func (c *bedrockClient) input(p *llm.Request) *bedrockruntime.ConverseInput {
	limit := int32(min(c.Model.MaxTokens, math.MaxInt32))
	input := &bedrockruntime.ConverseInput{ModelId: &c.Model.Name}
	input.InferenceConfig = &types.InferenceConfiguration{MaxTokens: &limit}
	if c.Model.Temperature != nil {
		input.InferenceConfig.Temperature = new(float32(*c.Model.Temperature))
	}
	cachePoint := types.CachePointBlock{Type: types.CachePointTypeDefault}
	for i, message := range p.Messages {
		if message.Role == llm.System {
			input.System = append(input.System, &types.SystemContentBlockMemberText{Value: message.Text()})
			if p.CachesAfter(i) {
				input.System = append(input.System, &types.SystemContentBlockMemberCachePoint{Value: cachePoint})
			}
			continue
		}
		content := bedrockBlocks(message, i)
		if p.CachesAfter(i) {
			content = append(content, &types.ContentBlockMemberCachePoint{Value: cachePoint})
		}
		role := types.ConversationRole(message.Role)
		input.Messages = append(input.Messages, types.Message{Role: role, Content: content})
	}
	if schema := p.Schema(); schema != nil {
		definition := types.JsonSchemaDefinition{Name: new("reply"), Schema: new(string(schema))}
		input.OutputConfig = &types.OutputConfig{TextFormat: &types.OutputFormat{
			Type:      types.OutputFormatTypeJsonSchema,
			Structure: &types.OutputFormatStructureMemberJsonSchema{Value: definition},
		}}
	}
	if len(p.Tools) > 0 {
		input.ToolConfig = &types.ToolConfiguration{}
	}
	for _, tool := range p.Tools {
		schema := &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(struct{}{})} // see withUsersJSON
		offered := types.ToolSpecification{Name: &tool.Name, InputSchema: schema}
		if tool.Description != "" {
			offered.Description = &tool.Description
		}
		input.ToolConfig.Tools = append(input.ToolConfig.Tools, &types.ToolMemberToolSpec{Value: offered})
	}
	return input
}

func bedrockBlocks(message llm.Message, index int) (blocks []types.ContentBlock) {
	for i, part := range partsOf(message) {
		switch file := part.File; {
		case file == nil:
			blocks = append(blocks, &types.ContentBlockMemberText{Value: part.Text})
		case file.IsPDF():
			// A name must be unique, and may not hold a dot or a slash.
			blocks = append(blocks, &types.ContentBlockMemberDocument{Value: types.DocumentBlock{
				Name:   new(fmt.Sprintf("document %d-%d", index+1, i+1)),
				Format: types.DocumentFormatPdf, Source: &types.DocumentSourceMemberBytes{Value: file.Data},
			}})
		default:
			blocks = append(blocks, &types.ContentBlockMemberImage{Value: types.ImageBlock{
				Format: types.ImageFormat(strings.TrimPrefix(file.MediaType, "image/")),
				Source: &types.ImageSourceMemberBytes{Value: file.Data},
			}})
		}
	}
	for _, call := range message.Calls {
		blocks = append(blocks, &types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{
			ToolUseId: &call.ID, Name: &call.Tool, Input: document.NewLazyDocument(struct{}{}), // see withUsersJSON
		}})
	}
	for _, call := range message.Results {
		// A block of text must not be blank.
		text := &types.ToolResultContentBlockMemberText{Value: cmp.Or(strings.TrimSpace(call.Result), `""`)}
		blocks = append(blocks, &types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{
			ToolUseId: &call.ID, Content: []types.ToolResultContentBlock{text},
		}})
	}
	return blocks
}

// withUsersJSON writes the tools' schemas and the extra keys into the body before it is signed.
// The SDK's documents would lose the order of their keys.
func (c *bedrockClient) withUsersJSON(p *llm.Request) func(*middleware.Stack) error {
	rewrite := func(ctx context.Context, in middleware.BuildInput, next middleware.BuildHandler) (
		out middleware.BuildOutput, metadata middleware.Metadata, err error,
	) {
		request := in.Request.(*smithyhttp.Request)
		body, err := io.ReadAll(request.GetStream())
		for i := 0; i < len(p.Tools) && err == nil; i++ {
			path := fmt.Sprintf("toolConfig.tools.%d.toolSpec.inputSchema.json", i)
			body, err = sjson.SetRawBytes(body, path, p.Tools[i].Parameters)
		}
		if err == nil {
			body, err = withArguments(body, p.Messages)
		}
		if err == nil {
			body, err = merge(body, c.Model.ExtraBody)
		}
		if err == nil {
			request.ContentLength = int64(len(body))
			in.Request, err = request.SetStream(bytes.NewReader(body))
		}
		if err != nil {
			return out, metadata, err
		}
		return next.HandleBuild(ctx, in)
	}
	return func(stack *middleware.Stack) error {
		return stack.Build.Add(middleware.BuildMiddlewareFunc("UsersJSON", rewrite), middleware.Before)
	}
}

// withArguments writes the arguments of earlier tool calls, whose blocks follow a message's text.
func withArguments(body []byte, messages []llm.Message) (_ []byte, err error) {
	index := 0
	for _, message := range messages {
		for i := 0; i < len(message.Calls) && err == nil; i++ {
			path := fmt.Sprintf("messages.%d.content.%d.toolUse.input", index, len(partsOf(message))+i)
			body, err = sjson.SetRawBytes(body, path, []byte(message.Calls[i].Arguments))
		}
		if message.Role != llm.System {
			index++
		}
	}
	return body, err
}

func readConverse(output *bedrockruntime.ConverseOutput) (*target.Completion, error) {
	reply, ok := output.Output.(*types.ConverseOutputMemberMessage)
	if !ok {
		return nil, &target.Unreadable{}
	}
	completion := &target.Completion{Finish: string(output.StopReason)}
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
			call := target.ToolCall{Tool: aws.ToString(block.Value.Name), Arguments: string(arguments)}
			completion.Calls = append(completion.Calls, call)
		}
	}
	return completion, nil
}
