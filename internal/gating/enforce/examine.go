package enforce

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/record"
)

// examination is the judgement of one suite.
type examination struct {
	*inquiry
	suite *Suite
	// change is what became of its baseline.
	change verify.Change
	// inForce is the side whose baseline it is judged against.
	inForce  repo.Snapshot
	recorded recorded
	// approvedWatch is the patterns that this baseline recorded, less those that the suite still covers.
	approvedWatch []string
	source        *suiteSource
	tree          *project.Tree
	// due is set when the change needs a run.
	due bool
}

// examine settles what it can of a suite without a run. It gives nil when no suite file is left to judge.
func (q *inquiry) examine(layout gitstore.Layout) (*examination, error) {
	e := &examination{inquiry: q, suite: &Suite{Layout: layout}, change: q.result.Store.Baseline(layout)}
	e.chooseBaseline()
	data, err := repo.ReadIfPresent(e.inForce, layout.Baseline(), record.MaxDocumentBytes)
	if err != nil {
		return nil, err
	}
	if data == nil {
		if e.change.Kind == verify.Retired {
			e.suite.conclude(Retired, "it was retired, and gates nothing from here on")
			q.result.Suites = append(q.result.Suites, e.suite)
		}
		return nil, nil
	}
	q.result.Suites = append(q.result.Suites, e.suite)
	e.recorded = e.readRecorded(data)
	e.suite.Path, e.approvedWatch = e.recorded.suitePath, e.recorded.watch
	if err := e.describePromotion(); err != nil {
		return nil, err
	}
	if e.recorded.projected {
		return nil, e.judgeProjection()
	}
	if found, err := e.locate(); err != nil || !found {
		return nil, err
	}
	if e.due = e.load(); e.due || q.Occasion == PullRequest || slices.ContainsFunc(q.Parents[0].Changed, maybeSuite) {
		if err := e.refuseTwins(); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// approved reports whether the change puts another baseline in force, as it may.
func (e *examination) approved() bool {
	return slices.Contains([]verify.Kind{verify.Promoted, verify.RolledBack, verify.Retired, verify.Merged}, e.change.Kind)
}

func (e *examination) chooseBaseline() {
	trusted, file := e.trusted[e.change.Parent], e.suite.Baseline()
	own := e.approved()
	switch {
	case own || e.change.Kind.Fault():
	case e.change.Kind != verify.Unverified:
		own = e.Occasion != PullRequest
	case e.Occasion == PullRequest:
		// Nothing vouches for a change from before approvals were recorded.
		own = !holds(trusted, file)
	default:
		own = holds(e.Files, file)
	}
	if e.inForce = trusted; own {
		e.inForce = e.Files
	}
}

func holds(files repo.Snapshot, file string) bool {
	_, err := files.Lookup(file)
	return !errors.Is(err, fs.ErrNotExist)
}

func (e *examination) describePromotion() error {
	if e.Occasion != PullRequest || !e.approved() {
		return nil
	}
	after, err := e.judge.BaselineIn(e.Files, e.suite.Layout)
	if err != nil {
		return err
	}
	before, err := e.judge.BaselineIn(e.trusted[0], e.suite.Layout)
	if err == nil {
		e.suite.Promotion, err = gate.Compare(after, before)
	}
	return err
}

// load reads the suite, and reports whether the change needs a run of it.
func (e *examination) load() bool {
	e.source = e.sourceOf(e.Files)
	tree, err := project.Load(e.source, e.suite.Root, e.suite.Path)
	touches := e.touchesUnloadable
	if e.trees[e.suite.Layout] = tree; err == nil {
		e.approvedWatch = gate.Uncovered(e.approvedWatch, tree.Watch)
		e.tree, touches = tree, e.touchesLoaded
		if e.suite.Promotion != nil {
			tree.NoteUnnamed(e.suite.Promotion)
		}
	}
	if !e.affected(touches) {
		e.suite.conclude(Unaffected, unaffected)
		return false
	}
	e.suite.Flags = e.flags()
	if err != nil {
		e.suite.conclude(Unloadable, e.suite.Path+" cannot be loaded from "+e.subject(),
			"add any file that is missing, or type "+e.suite.command("validate")+" and mend what it finds")
		e.suite.Details = strings.Split(err.Error(), "\n")
	}
	return err == nil
}

func (e *examination) refuseTwins() error {
	paths, err := e.tracked.resolvingTo(e.suite.Layout)
	for _, twin := range paths {
		// A store that has only runs so far is in no commit, but already keeps the two apart.
		root, err := project.RootOf(e.repo.Worktree(), twin)
		if apart := err == nil && root != e.suite.Root && root != "."; twin != e.suite.Path && !apart {
			return project.TwinError(e.suite.Layout, e.suite.Path, twin)
		}
	}
	return err
}

// subject names what is judged.
func (q *inquiry) subject() string {
	return [...]string{Commit: "the staged files", Push: "the pushed commit", PullRequest: "HEAD"}[q.Occasion]
}
