package target

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

const fullReport = `{"answer":[{"role":"assistant","content":"hi"}],"cost":0.25,"ms":12,
"usage":{"input_tokens":3,"output_tokens":4,"thinking_tokens":0},
"config":{"provider":"p","model":"m sk-CANARY","temperature":1.0,"seed":null,"base_url":"https://u:pw@gw.test:8/v1?k=s"},
"tools":["find",null],
"calls":[{"tool":"find","status":"success","arguments":{"n":1},"result":"ok"},{"tool":null,"status":"error","result_absence":"not_recorded"}]}`

func readFull(report string) (*Reply, error) {
	secrets := &secret.Set{}
	secrets.Add("sk-CANARY")
	e := &endpoint{server: &server{secrets: secrets}, spec: &suite.HTTPTarget{
		OutputPath: "answer", CostPath: "cost", LatencyPath: "ms", UsagePath: "usage", ConfigPath: "config",
		ToolsPath: "tools", ToolCallsPath: "calls", ExpectConfig: record.Object{"provider": "p", "temperature": int64(1)},
	}}
	reply := &Reply{}
	return reply, e.read([]byte(report), reply)
}

func TestEveryResponsePath(t *testing.T) {
	reply, err := readFull(fullReport)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(reply.Response)
	want := `{"cost_usd":0.25,"kind":"conversation","latency_ms":12.0,"output":"[{\"content\":\"hi\",\"role\":\"assistant\"}]",` +
		`"tool_calls":[{"arguments":"{\"n\":1}","result":"ok","tool":"find"},` +
		`{"result_absence":"not_recorded","status":"error","tool_absence":"not_reported"}],` +
		`"tools":["find",null],"usage":{"input_tokens":3,"output_tokens":4,"thinking_tokens":0}}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := record.Compact(record.Object(reply.Config)); got != `{"base_url":"gw.test:8","model":"m [redacted]","provider":"p","temperature":1.0}` {
		t.Error(got)
	}
}

func TestMisshapenReports(t *testing.T) {
	for _, row := range [][3]string{
		{`0.25`, `"0.25"`, `cost_path "cost": expected a number, found a string`},
		{`"input_tokens":3`, `"input_tokens":3.5`, "input_tokens must be a whole number"},
		{`"output_tokens":4,`, ``, "output_tokens must be"},
		{`"thinking_tokens"`, `"total_tokens"`, "not one of input_tokens"},
		{`"provider":"p"`, `"provider":"q"`, `provider = "p", which expect_config requires`},
		{`"temperature":1.0,`, ``, "temperature = 1, which expect_config"},
		{`"seed":null`, `"seed":[]`, "found an array"},
		{`["find",null]`, `["find"]`, "differ from the names"},
		{`"status":"success",`, ``, "call 1: status must be"},
		{`"result":"ok"`, `"result":"ok","result_absence":"not_reported"`, "excludes result"},
		{`"ms":12`, `"ms":12,"ms":13`, "same key twice"},
	} {
		if _, err := readFull(strings.Replace(fullReport, row[0], row[1], 1)); err == nil || !strings.Contains(err.Error(), row[2]) {
			t.Errorf("%s: got %v, want %s", row[1], err, row[2])
		}
	}
}

func FuzzReport(f *testing.F) {
	f.Add(fullReport)
	f.Add(`{"answer":"\ud800","cost":1e999}`)
	f.Fuzz(func(t *testing.T, report string) {
		reply, err := readFull(report)
		if err == nil && (reply.Output == nil || len(reply.Tools) != len(reply.ToolCalls)) {
			t.Errorf("accepted %+v", reply)
		}
	})
}
