package provider

import (
	"context"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/record"
)

// Embed implements target.Embedder.
func (c *openAIClient) Embed(ctx context.Context, texts []string) (*target.Embeddings, error) {
	service := openai.NewEmbeddingService(c.chat.service.Options...)
	params := openai.EmbeddingNewParams{Model: c.chat.Model.Name}
	params.Input.OfArrayOfStrings = texts
	var body []byte
	if _, err := service.New(ctx, params, option.WithResponseBodyInto(&body)); err != nil {
		return nil, c.chat.failure(err)
	}
	var reply openai.CreateEmbeddingResponse
	notList := func(e openai.Embedding) bool { return !isList(e.JSON.Embedding.Raw()) }
	if !decode(body, &reply) || len(reply.Data) != len(texts) || slices.ContainsFunc(reply.Data, notList) {
		return nil, &target.Unreadable{Body: body}
	}
	slices.SortStableFunc(reply.Data, func(a, b openai.Embedding) int { return int(a.Index - b.Index) })
	found := &target.Embeddings{Model: reply.Model, Usage: counted(record.Tokens{Input: reply.Usage.PromptTokens})}
	for _, embedding := range reply.Data {
		found.Vectors = append(found.Vectors, embedding.Embedding)
	}
	return found, nil
}
