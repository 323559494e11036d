package approve_test

import (
	"strings"
	"testing"
	"time"

	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/testkit/gittest"
	"github.com/digline/digline-go/record"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scene is a repository whose runs are written, not made.
type scene struct {
	*gittest.Repo
	t    *testing.T
	runs int
}

func newScene(t *testing.T) *scene {
	s := &scene{Repo: gittest.New(t), t: t}
	s.Write("suite.toml", "[suite]\nname = 's'\ncases = 'cases.jsonl'\n[target]\ntype = 'command'\ncommand = ['app']\n")
	s.Write("cases.jsonl", `{"id":"a","vars":{"q":"q"},"assertions":[{"type":"contains","needle":"x"}]}`)
	s.Commit("Add the suite")
	return s
}

func (s *scene) open() *project.Project {
	p := must(project.Open(project.Options{Suite: s.Dir}))
	s.t.Cleanup(func() { _ = p.Close() })
	return p
}

// run stores a passing run of the files as they are, as changed by edits.
func (s *scene) run(edits ...func(*record.Run)) string {
	p := s.open()
	tree := must(p.Tree())
	inputs := must(tree.Inputs())
	s.runs++
	run := &record.Run{
		SchemaVersion: record.SchemaVersion, Tenant: "default", Suite: "s", Environment: "dev",
		ConfigHash: tree.Suite.ConfigHash, CreatedAt: record.FormatTime(time.Unix(1_700_000_000+int64(s.runs), 0)),
		Provenance: &record.Provenance{Version: 1, Samples: 1, SuitePath: "suite.toml", Inputs: inputs.Digest()},
		Results: []record.Case{{ID: "a", Verdicts: []record.Verdict{
			{Assertion: "contains", AssertionID: "c", Score: new(record.Float(1)), Status: record.Pass, Reason: "ok"},
		}}},
	}
	if current := must(p.Store.ReadBaseline()); current != nil {
		run.Provenance.Baseline = new(current.Key())
	}
	for _, edit := range edits {
		edit(run)
	}
	must(0, p.Store.WriteRun(run, inputs))
	return run.Key()
}

func (s *scene) promote(edits ...func(*record.Run)) string {
	key := s.run(edits...)
	must(approve.Promote(s.t.Context(), s.open(), approve.PromoteRequest{Run: key}))
	s.Commit("Promote")
	return key
}

func (s *scene) advice(key string) (string, error) {
	p := s.open()
	command, err := approve.PromoteCommand(p, must(p.Compare(key, "")), "")
	return command.Line(), err
}

// follow types a promote command.
func (s *scene) follow(line string) (*approve.Promotion, error) {
	var request approve.PromoteRequest
	for flags := strings.Fields(line)[2:]; len(flags) > 0; flags = flags[2:] {
		switch flags[0] {
		case "--run":
			request.Run = flags[1]
		case "--replacing":
			request.Replacing = flags[1]
		case "--accepting-pin":
			request.AcceptingPins = append(request.AcceptingPins, flags[1])
		}
	}
	return approve.Promote(s.t.Context(), s.open(), request)
}

func prompt(name, text string) func(*record.Run) {
	return func(run *record.Run) {
		run.Artifacts, run.Pinned = map[string]record.Artifact{name: record.NewArtifact(text)}, []string{name}
	}
}

func TestTheAdvisedCommandPromotesTheRun(t *testing.T) {
	for name, arrange := range map[string]func(*scene) (key, flags string){
		"the first run": func(s *scene) (string, string) { return s.run(), "" },
		"an older run": func(s *scene) (string, string) {
			key := s.run()
			s.run()
			return key, " --run " + key
		},
		"a baseline that moved": func(s *scene) (string, string) {
			key := s.run()
			return key, " --run " + key + " --replacing " + s.promote()
		},
		"a changed pin": func(s *scene) (string, string) {
			s.promote(prompt("p.txt", "old"))
			return s.run(prompt("p.txt", "new")), " --accepting-pin p.txt"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			key, flags := arrange(s)
			line := must(s.advice(key))
			if line != "digline promote"+flags {
				t.Errorf("advised %s", line)
			}
			if promotion := must(s.follow(line)); promotion.Already || promotion.Baseline.Key() != key {
				t.Errorf("promoted %s, not %s", promotion.Baseline.Key(), key)
			}
		})
	}
}

func TestTheAdviceAndPromoteRefuseAlike(t *testing.T) {
	const baseline = ".digline/default/baselines/s.json"
	for want, c := range map[string]struct {
		edit  func(*record.Run)
		after func(*scene)
	}{
		"other rules":              {edit: func(r *record.Run) { r.ConfigHash = "0123456789abcdef" }},
		"while it was under way":   {edit: func(r *record.Run) { r.Provenance.Inputs = "" }},
		"cases are not the suite":  {edit: func(r *record.Run) { r.Results[0].ID = "b" }},
		"a baseline would publish": {edit: prompt(".git/config", "token")},
		"it holds 1 error": {edit: func(r *record.Run) {
			r.Results[0].Verdicts[0].Score, r.Results[0].Verdicts[0].Status = nil, record.Error
		}},
		"(changed: app.py)":    {after: func(s *scene) { s.Write("app.py", "") }},
		"git tracks it":        {after: func(s *scene) { s.Remove(".digline/default/register/s.jsonl") }},
		"nobody approved that": {after: func(s *scene) { s.Write(baseline, strings.Replace(s.Read(baseline), "dev", "x", 1)) }},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			s.promote()
			edits := []func(*record.Run){c.edit}
			if c.edit == nil {
				edits = nil
			}
			key := s.run(edits...)
			if c.after != nil {
				c.after(s)
			}
			before := s.Git("diff")
			_, advised := s.advice(key)
			_, refused := s.follow("digline promote --run " + key)
			if advised == nil || refused == nil || advised.Error() != refused.Error() {
				t.Fatalf("the advice gave %v, and promote %v", advised, refused)
			}
			if !strings.Contains(refused.Error(), want) || s.Git("diff") != before {
				t.Errorf("got %v, and the changes %s", refused, s.Git("diff"))
			}
		})
	}
}
