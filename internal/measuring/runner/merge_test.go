package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/target"
	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/record"
)

func (r *rig) shard(index, count int) string {
	file := filepath.Join(r.t.TempDir(), "shard.json")
	result, err := r.try(context.Background(), Options{Shard: record.Shard{Index: index, Count: count}, Out: file})
	must(r.t, err)
	equal(r.t, "exit", result.Exit(), gate.Fine)
	return file
}

func TestShardsAddUpToASingleRun(t *testing.T) {
	r := newRig(t, twoSamples, priced+contains+judged+accuracy, append(numbered(9), `{"id":"canary","canary":true,"vars":{"q":"good"}}`)...)
	want := r.run(Options{})
	for _, count := range []int{1, 3, 16} { // 16 leaves some empty
		var files []string
		for index := count; index > 0; index-- {
			files = append(files, r.shard(index, count))
		}
		merged, err := Merge(r.project(), files)
		must(t, err)
		equal(t, "verdicts", verdicts(t, merged.Run), verdicts(t, want))
		got, _ := record.Line(merged.Run.Usage)
		usage, _ := record.Line(want.Usage)
		equal(t, "usage", string(got), string(usage))
		equal(t, "timed answers", merged.Run.Provenance.Latency.Answers, 20)
		chosen, err := r.project().ChooseRun("")
		must(t, err)
		equal(t, "the run of the working tree", chosen.Key(), merged.Run.Key())
	}
}

func TestMergeRefuses(t *testing.T) {
	r := newRig(t, "", priced+contains, numbered(12)...)
	one, two := r.shard(1, 2), r.shard(2, 2)
	refused := func(part string, files ...string) {
		t.Helper()
		_, err := Merge(r.project(), files)
		wantError(t, err, part)
	}
	edited := func(edit func(*record.Run)) string {
		read, err := readShard(r.project().Store, two)
		must(t, err)
		edit(read.Run)
		file := filepath.Join(t.TempDir(), "edited.json")
		must(t, disk.Write(file, 0o666, gitstore.Document(read.Run)))
		return file
	}
	refused("name the files")
	refused("1 shard missing: 1/2", two)
	refused("both shard 1/2", one, two, r.shard(1, 2))
	refused("different splits", one, r.shard(2, 3))
	refused("is not a shard", one, edited(func(run *record.Run) { run.Provenance.Partial = nil }))
	refused("no inputs digest", one, edited(func(run *record.Run) { run.Provenance.Inputs = "" }))
	refused("different baselines", one, edited(func(run *record.Run) { run.Provenance.Baseline = new("other") }))
	refused("different versions", one, edited(func(run *record.Run) { run.DiglineVersion = "0.0.1" }))
	refused("does not belong", edited(func(run *record.Run) { run.Provenance.Partial.Shard.Index = 1 }), two)

	merged, err := Merge(r.project(), []string{one, edited(func(run *record.Run) {
		run.Results = run.Results[1:]
		run.Results[0].Verdicts = append(run.Results[0].Verdicts, run.Results[0].Verdicts[0])
	})})
	must(t, err)
	equal(t, "a lost case and a surplus verdict", strings.Count(verdicts(t, merged.Run), `"unreconciled":true`), 2)
	equal(t, "errored", merged.Run.Tally().Errored, 2)

	r.respond = func(context.Context, string, string, int) (*target.Completion, error) {
		return &target.Completion{Text: "good", Model: "other", Finish: target.FinishStop}, nil
	}
	refused("differ in resolved_model", one, r.shard(2, 2))
	r.write("prompt.txt", "edited {q}")
	refused("different inputs", one, r.shard(2, 2))
	refused("changed since: prompt.txt", one, two)
}

// Shards made by one release are split as the next expects.
func TestACaseKeepsItsShard(t *testing.T) {
	// The SHA-256 of "abc" begins ba7816bf8f01cfea.
	equal(t, "shard", shardOf("abc", 1000), int(uint64(0xba7816bf8f01cfea)%1000)+1)
}

func TestParseShard(t *testing.T) {
	for _, test := range []struct{ text, variable, value, want string }{
		{"2/4", "JOB_COMPLETION_INDEX", "0", "2/4"},
		{"4", "JOB_COMPLETION_INDEX", "0", "1/4"},
		{"/4", "JOB_COMPLETION_INDEX", "3", "4/4"},
		{"4", "CI_NODE_INDEX", "4", "4/4"},
		{"4", "JOB_COMPLETION_INDEX", "4", "must be from 0 to 3"},
		{"4", "CI_NODE_INDEX", "0", "must be from 1 to 4"},
		{"0/4", "", "", "must be from 1 to 4"},
		{"4", "", "", "has no index"},
		{"1/0", "", "", "write i/n"},
	} {
		shard, err := ParseShard(test.text, func(name string) string { return map[string]string{test.variable: test.value}[name] })
		if err != nil && !strings.Contains(err.Error(), test.want) || err == nil && shard.String() != test.want {
			t.Errorf("%+v: got %v, %v", test, shard, err)
		}
	}
}

func FuzzParseShard(f *testing.F) {
	f.Add("2/4", "")
	f.Add("/3", "2")
	f.Fuzz(func(t *testing.T, text, index string) {
		shard, err := ParseShard(text, func(string) string { return index })
		if err != nil {
			return
		}
		again, err := ParseShard(fmt.Sprint(shard), nil)
		must(t, err)
		equal(t, "read again", again.String(), shard.String())
	})
}

func TestLatencyCountsEachAnswerOfTheTargetOnceAcrossAResume(t *testing.T) {
	r := newRig(t, "concurrency = 1\nrecord_responses = true", priced+judged, numbered(4)...)
	wantError(t, r.interruptAt(5, Options{}), "--resume")
	run := r.run(Options{Resume: project.Latest})
	var sum record.Float
	for _, result := range run.Results {
		sum += *result.Responses[0].LatencyMS
	}
	latency := run.Provenance.Latency
	if off := latency.MeanMS - sum/4; latency.Answers != 4 || max(off, -off) > 1e-5 {
		t.Errorf("got %+v, want 4 answers with a mean of %v", latency, sum/4)
	}
	equal(t, "answers of a replay", r.run(Options{Rejudge: run.Key()}).Provenance.Latency.Answers, 0)
}
