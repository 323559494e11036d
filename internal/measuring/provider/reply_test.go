package provider

import (
	"net/http"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/testkit/mockmodel"
)

func TestOnlyAKnownReasonMakesAnAnswerComplete(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		for reason, want := range map[string]string{
			"abort": "broke off", "repetition": "broke off", "pause_turn": "broke off", "invented": "broke off",
			"model_length": "truncated", "content_filter: RECITATION": "content filter",
			"eos": "", "STOP": "", "stop_sequence": "",
		} {
			f := newFixture(t, provider)
			f.Answer = func(mockmodel.Request) mockmodel.Reply { return mockmodel.Reply{Text: "Half", Finish: reason} }
			tools, err := target.OpenTools(t.Context(), []*check.Rule{{Model: &f.Model}}, options)
			if err != nil {
				t.Fatal(err)
			}
			_, asJudge := tools.Ask(t.Context(), &f.Model, "a", "b")
			tools.Close()
			_, asTarget := f.ask(t)
			for _, err := range []error{asTarget, asJudge} {
				if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
					t.Errorf("%s: %v", reason, err)
				}
			}
		}
	})
}

func TestNoReasonForStopping(t *testing.T) {
	for usage, want := range map[string]string{
		`null`: "broke off", `{"prompt_tokens":0,"completion_tokens":0}`: "broke off",
		`{"prompt_tokens":3,"completion_tokens":64000}`: "truncated", `{"prompt_tokens":3,"completion_tokens":1}`: "",
	} {
		f := newFixture(t, "openai")
		body := `{"choices":[{"message":{"content":"Half"},"finish_reason":null}],"usage":` + usage + `}`
		f.Script(mockmodel.Fault{Message: body})
		if _, err := f.ask(t); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", usage, err)
		}
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestTheCallReachesTheTransport(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		var seen llm.CallID
		o := options
		o.Transport = func(network http.RoundTripper) http.RoundTripper {
			return transportFunc(func(r *http.Request) (*http.Response, error) {
				seen = llm.CallOf(r.Context())
				return network.RoundTrip(r)
			})
		}
		opened, err := target.Open(t.Context(), suite.Target{Provider: &newFixture(t, provider).ProviderTarget}, o)
		if err != nil {
			t.Fatal(err)
		}
		defer opened.Close()
		id := llm.CallID{Case: "c", Sample: 2, Turn: 1}
		if _, err := opened.Answer(llm.WithCall(t.Context(), id), question); err != nil || seen != id {
			t.Error(seen, err)
		}
	})
}

func TestExtraBodyIsMergedInOrder(t *testing.T) {
	got, err := merge([]byte(`{"m":1,"text":{"format":2}}`), []byte(`{"z":1,"a.b":2,"7":3,"text":{"y":1,"b":2},"m":[]}`))
	if want := `{"m":[],"text":{"format":2,"y":1,"b":2},"z":1,"a.b":2,"7":3}`; string(got) != want || err != nil {
		t.Errorf("%s, %v", got, err)
	}
}
