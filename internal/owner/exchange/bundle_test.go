package exchange

import (
	"bytes"
	"strings"
	"testing"
)

const (
	token  = "Zm9vYmFyYmF6cXV4MTIzNA"
	sample = `{"elections":1,"export_version":1,"name_table":"` + token + `","projections":1,"suite":"mail","tenant":"acme"}
{"approver":{"party":"owner","token":"` + token + `"},"case_id":"` + token + `","elected_on":"2027-01-02","ledger_version":1}
{"schema_version":25,"tenant":"acme","suite":"mail","environment":"dev","config_hash":"8a745d27d002e7dd","created_at":"2026-09-03T13:12:00+00:00",` +
		`"projected":true,"redacted":true,"provenance":{"version":1,"name_table":"` + token + `"},"results":[{"case_id":"` + token + `","suspended":true}]}
`
)

func TestParseRefusesWhatIsNotAWholeTextFreeExport(t *testing.T) {
	if _, err := Parse("f", []byte("\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n\r\n"))); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{sample, "", "cut short"},
		{strings.SplitAfter(sample, "\n")[2], "", "cut short"},
		{`"suspended":true}]}`, `"suspended":true}]}` + "\nhello", "f:4: the export should have ended"},
		{`"export_version":1`, `"export_version":2`, "upgrade digline"},
		{`"suite"`, `"note":"hello","suite"`, "f:1: not the first line"},
		{`"acme"`, `"../acme"`, "f:1: not the first line"},
		{`"acme"`, `"other"`, "f:3: the projection is of another suite"},
		{`"owner"`, `"the manager"`, "f:2: the election is not text-free"},
		{`"token":"` + token, `"token":"a name`, "f:2: the election is not text-free"},
		{`"case_id":"` + token, `"case_id":"cap-08576d040e5f5ced`, "case_id must be a token"},
		{`"elected_on"`, `"vars":"hello","elected_on"`, "f:2: the election is not text-free"},
		{`[{"case_id":"` + token, `[{"case_id":"refund`, "Case.ID holds text"},
		{`"version":1,"name`, `"version":1,"inputs":"ab","name`, "Provenance.Inputs is not empty"},
		{`"projected":true`, `"projected":false`, "not a projection"},
		{`"redacted":true`, `"redacted":true,"note":"hello"`, "not classified"},
	} {
		if _, err := Parse("f", []byte(strings.Replace(sample, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: %v", c[1], err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(strings.Replace(sample, `"dev"`, `"dev","metadata":{"a":"b"}`, 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		bundle, err := Parse("f", data)
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err = bundle.write(&written); err == nil {
			_, err = Parse("f", written.Bytes())
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
