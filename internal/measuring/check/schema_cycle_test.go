package check

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/record"
)

func TestEndlessSchemaIsRefused(t *testing.T) {
	for _, schema := range []string{
		`"$ref"="#"`,
		`not={"$ref"="#"}`,
		`not={"$ref"="#/$defs/a"}, "$defs"={a={allOf=[{"$ref"="#/$defs/b"}]}, b={"$ref"="#/$defs/a"}}`,
		`properties={x={if={"$ref"="#/properties/x"}, then=false}}`,
		`items={anyOf=[{"$ref"="#/items"}, true]}`,
		`dependentSchemas={x={not={"$ref"="#"}}}`,
		`"$dynamicAnchor"="n", not={"$ref"="inner"}, "$defs"={i={"$id"="inner", "$dynamicRef"="#n", "$defs"={n={"$dynamicAnchor"="n"}}}}`,
	} {
		entry := table(t, `type="json_schema", schema={`+schema+`}`)
		if Parse(entry, 1) != nil || !strings.Contains(fmt.Sprint(entry.Problems()), "refers to itself without end") {
			t.Errorf("%s: %v", schema, entry.Problems())
		}
	}
}

func TestRecursiveSchemaIsJudged(t *testing.T) {
	tree := rule(t, `type="json_schema", schema={type="object", properties={kids={items={"$ref"="#"}}}}`)
	expect(t, "a tree", tree.Judge(t.Context(), nil, &Case{}, text(`{"kids":[{"kids":[]}]}`)), pass, "")
	expect(t, "a bad leaf", tree.Judge(t.Context(), nil, &Case{}, text(`{"kids":[{"kids":[1]}]}`)), fail, "#/type")
	meta := rule(t, `type="json_schema", schema={"$ref"="https://json-schema.org/draft/2020-12/schema"}`)
	expect(t, "a schema", meta.Judge(t.Context(), nil, &Case{}, text(`{"not":{"type":5}}`)), fail, "")
}

func TestAlternativesThatMultiplyErrorAndOthersDoNot(t *testing.T) {
	chain := func(depth int) *record.Response {
		return text(strings.Repeat(`{"kind":2,"next":`, depth) + "{}" + strings.Repeat("}", depth))
	}
	const node = `{properties={kind={const=%d}, next={"$ref"="#"}}}`
	alternatives := fmt.Sprintf("anyOf=["+node+","+node+"]", 1, 2)
	for _, schema := range []string{alternatives, `"$schema"="http://json-schema.org/draft-07/schema#",` + alternatives} {
		r := rule(t, `type="json_schema", schema={`+schema+`}`)
		expect(t, "deep", r.Judge(t.Context(), nil, &Case{}, chain(100)), errored, "multiply")
		expect(t, "shallow", r.Judge(t.Context(), nil, &Case{}, chain(10)), pass, "")
	}
	chosen := rule(t, `type="json_schema", schema={if={properties={kind={const=1}}}, `+fmt.Sprintf("then="+node+", else="+node+"}", 1, 2))
	expect(t, "chosen", chosen.Judge(t.Context(), nil, &Case{}, chain(100)), pass, "")
	wide := rule(t, `type="json_schema", schema={items={"$ref"="#"}}`)
	expect(t, "wide", wide.Judge(t.Context(), nil, &Case{}, text("["+strings.Repeat("1,", 2*spareSteps)+"1]")), pass, "")
}

func TestAKeyPatternThatNeverFinishesErrors(t *testing.T) {
	defer func(usual time.Duration) { matchTimeout = usual }(matchTimeout)
	matchTimeout = time.Millisecond
	r := rule(t, `type="json_schema", schema={patternProperties={'^(a|aa)+(?=b)'=false}}`)
	expect(t, "a key", r.Judge(t.Context(), nil, &Case{}, text(`{"`+strings.Repeat("a", 200)+`":1}`)), errored, "did not finish")
}

func TestAnAnswerTooLargeToExplainIsStillJudged(t *testing.T) {
	around := func(last string) *record.Response {
		const depth = 190
		return text(strings.Repeat("[", depth) + strings.Repeat("1,", explanationRoom/depth) + last + strings.Repeat("]", depth))
	}
	for _, head := range []string{``, `"$id"="https://example.com/tree",`, `"$schema"="http://json-schema.org/draft-04/schema#",`} {
		r := rule(t, `type="json_schema", schema={`+head+`type=["array","integer"], items={"$ref"="#"}}`)
		expect(t, "sound", r.Judge(t.Context(), nil, &Case{}, around("1")), pass, "")
		expect(t, "broken", r.Judge(t.Context(), nil, &Case{}, around("true")), fail, "too many values")
	}
}
