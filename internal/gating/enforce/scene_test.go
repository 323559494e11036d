//go:build unix

package enforce

import (
	"fmt"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/runner"
	"github.com/digline/digline-go/internal/testkit/gittest"
	"github.com/digline/digline-go/record"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const suiteText = `[suite]
name = "s"
cases = "cases.jsonl"
watch = ["app.sh", "good", "lib/**"]

[target]
type = "command"
command = ["sh", "app.sh"]

[[assertions]]
type = "contains"
needle = "yes"
`

// The application passes the cases that the file "good" lists. A list in
// .git/stale, which is no input, overrides that, as a stale variable would.
const appText = `read -r line
id=${line#*\"id\":\"}
list=good
[ ! -f .git/stale ] || list=.git/stale
grep -qw "${id%%\"*}" $list && echo yes || echo no
`

// scene is a repository whose main branch has an approved suite, in which a
// and b pass and c fails. The branch "work" is checked out.
type scene struct {
	*gittest.Repo
	t *testing.T
	// ran counts the runs that the checks made.
	ran int
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{Repo: gittest.New(t), t: t}
	s.Write("suite.toml", suiteText)
	s.Write("app.sh", appText)
	s.Write("good", "a b")
	s.cases("a b c")
	s.Commit("start")
	s.promote()
	s.Git("switch", "-qc", "work")
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *scene) cases(ids string) {
	var text strings.Builder
	for id := range strings.FieldsSeq(ids) {
		fmt.Fprintf(&text, `{"id": %q, "vars": {"q": %[1]q}}`+"\n", id)
	}
	s.Write("cases.jsonl", text.String())
}

func (s *scene) open() *repo.Repo {
	r := must(repo.Open(s.Dir))
	s.t.Cleanup(func() { r.Close() })
	return r
}

func (s *scene) project() *project.Project { return must(project.In(s.open(), ".", "suite.toml")) }

func (s *scene) execute(p *project.Project, baseline *record.Run) *record.Run {
	job := must(runner.Prepare(p, runner.Options{Baseline: baseline}))
	defer job.Close()
	return must(job.Execute(s.t.Context())).Run
}

// runWith stores a run in which exactly these cases pass, whatever the files say.
func (s *scene) runWith(passing string) {
	s.Write(".git/stale", passing)
	s.execute(s.project(), nil)
	s.Remove(".git/stale")
}

func (s *scene) promoteNewest() {
	must(approve.Promote(s.t.Context(), s.project(), approve.PromoteRequest{}))
}

func (s *scene) promote() {
	s.execute(s.project(), nil)
	s.promoteNewest()
	s.Commit("promote")
}

// forgetRuns makes the clone like a fresh one.
func (s *scene) forgetRuns() { s.Git("clean", "-qfdx") }

func (s *scene) runner(p *project.Project, request RunRequest) (*record.Run, error) {
	s.ran++
	return s.execute(p, request.Baseline), nil
}

func (s *scene) prWith(request PullRequest) *Result {
	request.Base = "main"
	return must(CheckPullRequest(s.t.Context(), s.open(), request)).Result
}

func (s *scene) pr() *Result { return s.prWith(PullRequest{Run: s.runner}) }

func (s *scene) preCommit() *Result {
	s.Git("add", "-A")
	return must(CheckCommit(s.t.Context(), s.open(), s.runner))
}

// expect gives the last suite of a result. ran is the runs that checks made since the last expectation.
func (s *scene) expect(result *Result, state State, exit gate.Exit, ran int) *Suite {
	s.t.Helper()
	last := result.Suites[len(result.Suites)-1]
	if last.State != state || result.Exit() != exit || s.ran != ran {
		s.t.Fatalf("got %s, exit %d, after %d runs; want %s, exit %d, after %d\n%+v\n%+v",
			last.State, result.Exit(), s.ran, state, exit, ran, last.Outcome, result.Store)
	}
	s.ran = 0
	return last
}
