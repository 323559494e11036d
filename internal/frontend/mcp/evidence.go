package mcp

import (
	"cmp"
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
)

func (s *server) addEvidenceTool() {
	add(s, tool{
		name: "evidence_search", title: "Search the domain rules", command: remedy.Evidence.With("status"),
		description: "The consolidated domain rules that share words with a query, best first: what a right " +
			"answer must respect. Edits that nobody has consolidated are not seen.",
	}, s.searchEvidence)
}

type searchInput struct {
	Query string   `json:"query" jsonschema:"plain words, with no operators"`
	Kind  string   `json:"kind,omitempty" jsonschema:"only units of this kind"`
	Tags  []string `json:"tags,omitempty" jsonschema:"only units with any of these tags"`
	Suite string   `json:"suite,omitempty" jsonschema:"search the rules of this suite's store"`
	pageInput
}

// unitReply has no excerpt or source: those are a specialist's drafts, not the rule.
type unitReply struct {
	ID        string   `json:"id"`
	Kind      string   `json:"kind"`
	Title     string   `json:"title"`
	Tags      []string `json:"tags"`
	Statement string   `json:"statement"`
	Score     float64  `json:"score"`
}

type searchReply struct {
	Units []unitReply `json:"units" jsonschema:"a page of the best 200"`
	page
}

func (s *server) searchEvidence(_ context.Context, _ *sdk.CallToolRequest, in searchInput) (*searchReply, error) {
	filter := evidence.Filter{Kind: strings.ToLower(in.Kind), Tags: in.Tags}
	if err := oneOf("kind", filter.Kind, evidence.Kinds()...); err != nil {
		return nil, err
	}
	var archive *evidence.Archive
	var err error
	if name := cmp.Or(in.Suite, s.options.Suite); name != "" {
		p, scope, err := s.open(name)
		if err != nil {
			return nil, err
		}
		defer p.Close()
		archive = p.Evidence()
		archive.Scope = scope
	} else {
		archive, err = project.FindEvidence(s.options.Root)
		if err != nil {
			return nil, err
		}
		defer archive.Close()
	}
	corpus, err := archive.Corpus()
	if err != nil {
		return nil, refusef("evidence is unavailable, since none is consolidated "+
			"or the files do not match the manifest: %s says which", archive.Command("status"))
	}
	hits, err := corpus.Search(in.Query, filter, longestList)
	if err != nil {
		return nil, err
	}
	out := &searchReply{}
	out.Units, out.page, err = paged(hits, in.pageInput, func(hit *evidence.Hit) unitReply {
		return unitReply{hit.ID, hit.Kind, hit.Title, hit.Tags, hit.Statement, hit.Score}
	})
	return out, err
}
