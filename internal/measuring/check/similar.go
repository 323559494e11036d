package check

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/digline/digline-go/internal/measuring/llm"
)

// Embedder is what Graders must also be to serve a similar check.
type Embedder interface {
	// Similarity embeds two texts in one call, and gives their Cosine.
	Similarity(ctx context.Context, model *llm.Model, a, b string) (float64, error)
}

func readSimilar(d *draft) scorer {
	d.Require("model", "threshold", "tolerance")
	d.Model, d.JudgeCalls = parseModel(d.Table, "model"), 1
	if d.Model != nil && d.Model.Provider != "" && d.Model.Provider != "openai" {
		d.Problem("model", `similar uses OpenAI's embeddings API: write "openai/MODEL", `+
			`with base_url for any compatible server`)
	}
	return func(ctx context.Context, graders Graders, s subject) (outcome, error) {
		embedder, ok := graders.(Embedder)
		switch {
		case s.Expected == nil:
			return outcome{}, errNoExpected
		case !ok:
			return outcome{}, errors.New("embeddings are unavailable here")
		case isBlank(s.output): // which the API refuses
			return outcome{reason: "the answer has no text"}, nil
		}
		cosine, err := embedder.Similarity(ctx, d.Model, s.output, formatVariable(s.Expected))
		reason := fmt.Sprintf("the cosine between the answer and expected is %.3f", cosine)
		return outcome{score: min(1, max(0, cosine)), reason: reason}, err
	}
}

// Cosine is the cosine of the angle between two embeddings.
func Cosine(a, b []float64) (float64, error) {
	if len(a) != len(b) {
		return 0, errors.New("the embeddings differ in length")
	}
	var dot, aa, bb float64
	for i := range a {
		dot, aa, bb = dot+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	lengths := math.Sqrt(aa) * math.Sqrt(bb)
	if lengths == 0 || math.IsInf(lengths, 0) || math.IsNaN(lengths) {
		return 0, errors.New("an embedding is empty, all zeros or out of range")
	}
	return dot / lengths, nil
}
