package evidence

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// BM25's usual constants.
const (
	saturation   = 1.2
	lengthWeight = 0.75
)

// termsOf counts the title twice, as it says what the unit is about.
func termsOf(u *Unit) string {
	text := slices.Concat([]string{strings.ReplaceAll(u.ID, "_", " "), u.Title, u.Title, u.Statement}, u.Tags)
	return strings.Join(analyze(strings.Join(text, "\n")), " ") + " "
}

// index ranks by the units alone. The statistics of an index that is updated in
// place still count replaced units, so two clones could hand a judge different rules.
type index struct {
	postings map[string]*[]posting
	// damping is how much each unit's length counts against it.
	damping []float64
}

type posting struct{ unit, count int32 }

func newIndex(units []*parsed) *index {
	x := &index{postings: map[string]*[]posting{}, damping: make([]float64, len(units))}
	total := 0.0
	for i, unit := range units {
		for term := range strings.FieldsSeq(unit.Terms) {
			list := x.postings[term]
			if list == nil {
				list = new([]posting)
				x.postings[term] = list
			}
			if last := len(*list) - 1; last >= 0 && (*list)[last].unit == int32(i) {
				(*list)[last].count++
			} else {
				*list = append(*list, posting{int32(i), 1})
			}
			x.damping[i]++
			total++
		}
	}
	for i, length := range x.damping {
		x.damping[i] = saturation * (1 - lengthWeight + lengthWeight*length*float64(len(units))/total)
	}
	return x
}

func (x *index) scores(query string) []float64 {
	scores := make([]float64, len(x.damping))
	terms := analyze(query)
	slices.Sort(terms)
	for _, term := range slices.Compact(terms) {
		list := x.postings[term]
		if list == nil {
			continue
		}
		holding := float64(len(*list))
		rarity := math.Log(1 + (float64(len(scores))-holding+0.5)/(holding+0.5))
		for _, p := range *list {
			scores[p.unit] += rarity * float64(p.count) * (saturation + 1) / (float64(p.count) + x.damping[p.unit])
		}
	}
	return scores
}

// Hit is a unit that shares words with a query.
type Hit struct {
	Unit
	Score float64 `json:"score"`
}

// Search gives at most limit units, the best match first and ties by id. The query is words, with no operators.
func (c *Corpus) Search(query string, filter Filter, limit int) (hits []Hit, err error) {
	filter, err = filter.normal()
	if err != nil || limit < 1 {
		return nil, err
	}
	scores := c.index().scores(query)
	byRank := func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) }
	var best []int
	for i := range scores {
		if scores[i] == 0 {
			continue
		}
		// Rounded, since processors differ in the last bits.
		scores[i] = math.Round(scores[i]*1e9) / 1e9
		missesTop := len(best) == limit && scores[i] <= scores[best[limit-1]]
		if missesTop || !filter.keeps(&c.units[i].Unit) {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, i, byRank)
		best = slices.Insert(best, at, i)
		best = best[:min(len(best), limit)]
	}
	for _, i := range best {
		hits = append(hits, Hit{c.units[i].Unit, scores[i]})
	}
	return hits, nil
}
