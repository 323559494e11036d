package target

import (
	"context"
	"fmt"
	"strconv"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// Embedder is a Client that can embed texts. It fails as Complete does.
type Embedder interface {
	Embed(ctx context.Context, texts []string) (*Embeddings, error)
}

// Embeddings holds one vector for each text, in order.
type Embeddings struct {
	Vectors [][]float64
	// Model is the one that answered, if the server names it.
	Model string
	Usage *record.Tokens
}

// Similarity embeds two texts with the model of one of the rules. The reply's
// output is their cosine, so that a journal holds no vectors. It fails as Ask does.
func (t *Tools) Similarity(ctx context.Context, spec *llm.Model, a, b string) (*Reply, error) {
	m := t.judges[spec].model
	embedder, ok := m.client.(Embedder)
	if !ok {
		return nil, raised(m.server.name+" has no embeddings", "")
	}
	var found *Embeddings
	elapsed, err := m.server.call(ctx, func(ctx context.Context) (err error) {
		found, err = embedder.Embed(ctx, []string{a, b})
		return err
	})
	if err != nil {
		return nil, err
	}
	reply := &Reply{Config: record.Values{record.ResolvedModel: m.server.secrets.Redact(found.Model)}}
	reply.Usage, reply.CostUSD, reply.LatencyMS = found.Usage, spec.Cost(found.Usage), milliseconds(elapsed)
	cosine, err := check.Cosine(found.Vectors[0], found.Vectors[1])
	if err != nil {
		fault := misshapen(fmt.Errorf("%s: %w", m.server.name, err), "")
		fault.Usage, fault.CostUSD = reply.Usage, reply.CostUSD
		return nil, fault
	}
	reply.Output = new(strconv.FormatFloat(cosine, 'g', -1, 64))
	return reply, nil
}
