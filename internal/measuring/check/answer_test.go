package check

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/record"
)

func TestAnEmptyAnswerPassesOnlyWhereItIsAllowed(t *testing.T) {
	graders := says(`{"score":1,"reason":"nothing rude"}`)
	called := text("")
	called.Tools = []*string{new("search")}
	for _, settings := range []string{
		`type="not_contains", needle="sorry"`, `type="pii_absent"`, `type="length", maximum=9`,
		`type="regex", pattern='^(?!.*sorry)'`, `type="command", command=["c"]`, rubric,
	} {
		r := rule(t, settings)
		for _, empty := range []string{"", " \n", "\ufeff\u200b"} {
			expect(t, settings, r.Judge(t.Context(), graders, &Case{}, text(empty)), fail, "the answer is empty")
		}
		expect(t, settings, r.Judge(t.Context(), graders, &Case{AllowsEmpty: true}, text("")), pass, "")
		expect(t, settings, r.Judge(t.Context(), graders, &Case{}, called), pass, "")
	}
	for _, settings := range []string{`type="length", maximum=0`, `type="length", minimum=0`} {
		expect(t, settings, rule(t, settings).Judge(t.Context(), nil, &Case{}, text("")), pass, "")
	}
}

func TestARedactedAnswerIsNeverScored(t *testing.T) {
	answer := text("my key is [redacted]")
	answer.Redacted = true
	v := rule(t, `type="not_contains", needle="sk-"`).Judge(t.Context(), nil, &Case{}, answer)
	expect(t, "redacted", v, errored, "a secret was removed")
}

func TestACaseFillsTheRubric(t *testing.T) {
	graders := says(`{"score":1,"reason":"r"}`)
	r := rule(t, strings.Replace(rubric, "Is polite", "Means {Best Answer}, as {other} does", 1))
	r.Judge(t.Context(), graders, &Case{Vars: record.Object{"Best Answer": "{Best Answer}!"}}, text("a"))
	if !strings.Contains(graders.requests[0], "Means {Best Answer}!, as {other} does") {
		t.Error(graders.requests[0])
	}
}

func TestSchemasFollowTheStandard(t *testing.T) {
	for _, row := range []struct {
		schema, answer string
		want           record.Status
	}{
		{`true`, `1`, pass}, {`false`, `1`, fail},
		{`{pattern='^\d{3}$'}`, `"123"`, pass}, {`{pattern='^\d{3}$'}`, `"123\n"`, fail},
		{`{pattern='^\d$'}`, `"٣"`, fail}, {`{pattern='^\w$'}`, `"é"`, fail}, {`{pattern='^.$'}`, `"\r"`, fail},
		{`{pattern='^\p{Letter}\cC$'}`, `"é\u0003"`, pass}, {`{pattern='^\d\-\_\\-$'}`, `"1-_\\-"`, pass},
		{`{pattern='^[a\-z]$'}`, `"b"`, fail},
	} {
		r := rule(t, `type="json_schema", schema=`+row.schema)
		expect(t, row.schema+row.answer, r.Judge(t.Context(), nil, &Case{}, text(row.answer)), row.want, "")
	}
}
