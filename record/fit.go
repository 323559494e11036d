package record

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fit makes the run's document at most limit bytes long, as far as that can be
// done with every score kept. From the largest cases on, it leaves out the
// recorded answers, marking each Oversize, and then shortens the reasons.
func (r *Run) Fit(limit int) error {
	var size byteCount
	if err := Encode(&size, r); err != nil {
		return err
	}
	sizes := make(map[*Case]byteCount, len(r.Results))
	for i := range r.Results {
		sizes[&r.Results[i]] = r.Results[i].size()
	}
	largestFirst := slices.SortedFunc(maps.Keys(sizes), func(a, b *Case) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a.ID, b.ID))
	})
	for _, shrink := range []func(*Case){(*Case).leaveOutAnswers, (*Case).shortenReasons} {
		for _, result := range largestFirst {
			if int(size) <= limit {
				return nil
			}
			size -= result.size()
			shrink(result)
			size += result.size()
		}
	}
	return nil
}

func (c *Case) leaveOutAnswers() {
	for i, answer := range c.Responses {
		c.Responses[i] = Response{
			Oversize: true, CostUSD: answer.CostUSD, LatencyMS: answer.LatencyMS, Usage: answer.Usage,
		}
	}
}

func (c *Case) shortenReasons() {
	for i := range c.Verdicts {
		if reason := &c.Verdicts[i].Reason; utf8.RuneCountInString(*reason) > 100 {
			*reason = fmt.Sprintf("%.99s…", *reason)
		}
	}
}

// size is what the case takes in a document, which Encode has shown can be written.
func (c *Case) size() (size byteCount) {
	_ = json.MarshalWrite(&size, c, writing, jsontext.WithIndent("  "), jsontext.WithIndentPrefix("    "))
	return size
}

type byteCount int

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}

// CasesWithoutAnswers lists the cases of which an answer was too large to record.
func (r *Run) CasesWithoutAnswers() (ids []string) {
	for i := range r.Results {
		if slices.ContainsFunc(r.Results[i].Responses, func(answer Response) bool { return answer.Oversize }) {
			ids = append(ids, r.Results[i].ID)
		}
	}
	return ids
}
