package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	_ "github.com/digline/digline-go/internal/testkit/seeded"
)

func TestAFaultyHandlerTellsNothingAndEndsNothing(t *testing.T) {
	var logged strings.Builder
	s, err := newServer(project.Options{Root: t.TempDir()}, nil, &logged)
	if err != nil {
		t.Fatal(err)
	}
	type textReply struct {
		Text  string     `json:"text"`
		Lists [][]string `json:"lists"`
	}
	for name, handle := range map[string]func() (*textReply, error){
		"panics": func() (*textReply, error) { panic("planted") },
		"fails":  func() (*textReply, error) { return nil, errors.New("planted") },
		"long":   func() (*textReply, error) { return &textReply{Text: strings.Repeat("é", 1<<20)}, nil },
		"huge": func() (*textReply, error) {
			return &textReply{Lists: slices.Repeat([][]string{slices.Repeat([]string{strings.Repeat("x", 100)}, 50)}, 200)}, nil
		},
	} {
		add(s, tool{name: name, command: remedy.Doctor}, func(context.Context, *sdk.CallToolRequest, pageInput) (*textReply, error) { return handle() })
	}
	near, far := sdk.NewInMemoryTransports()
	if _, err := s.sdk.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for _, want := range [][2]string{{"panics", "internal fault"}, {"fails", "`digline doctor`"}, {"long", `"clipped":true`}, {"huge", "larger than 320 KiB"}} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: want[0]})
		if err != nil {
			t.Fatal(err)
		}
		text := result.Content[0].(*sdk.TextContent).Text
		if !strings.Contains(text, want[1]) || strings.Contains(text, "planted") || len(text) > 9000 || result.IsError == (want[0] == "long") {
			t.Errorf("%s: %.200s", want[0], text)
		}
	}
	if !strings.Contains(logged.String(), "internal fault in panics") {
		t.Errorf("logged %q", &logged)
	}
}

func TestPagesHoldEveryItemOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all, seen []string
		for i, size := range rapid.SliceOf(rapid.SampledFrom([]int{0, 10, pageBytes / 3, pageBytes + 1})).Draw(t, "sizes") {
			all = append(all, string(rune('a'+i))+strings.Repeat("x", size))
		}
		in := pageInput{Limit: rapid.IntRange(0, 300).Draw(t, "limit")}
		for {
			items, place, err := paged(all, in, asIs)
			if err != nil || place.Total != len(all) || len(items) > 1 && len(strings.Join(items, "")) > pageBytes {
				t.Fatalf("%d items of %d: %v", len(items), place.Total, err)
			}
			if seen = append(seen, items...); place.NextOffset == nil {
				break
			}
			in.Offset = *place.NextOffset
		}
		if !slices.Equal(seen, all) {
			t.Fatalf("saw %d of %d items", len(seen), len(all))
		}
	})
}
