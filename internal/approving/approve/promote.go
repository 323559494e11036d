package approve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/knowledge/evidence"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

// PromoteRequest asks for a stored run to become the baseline.
type PromoteRequest struct {
	// Run is a key, "latest", or empty for the run that matches the working tree.
	Run string
	// Replacing is a key, "none", or empty for the baseline in force when the run began.
	Replacing     string
	AcceptingPins []string
	// Approver is as in InstallRequest.
	Approver register.Person
	Committing
}

// Promote makes a run the baseline. Whatever it refuses, it writes nothing.
func Promote(ctx context.Context, p *project.Project, req PromoteRequest) (*Promotion, error) {
	tree, err := p.Tree()
	if err != nil {
		return nil, err
	}
	inputs, err := tree.Inputs()
	if err != nil {
		return nil, err
	}
	var run *record.Run
	if req.Run == "" {
		run, err = project.MatchingRun(p.Store, tree, inputs)
	} else {
		run, err = p.ChooseRun(req.Run)
	}
	current, _ := p.Store.ReadBaseline() // Install reports a bad one
	if err := cmp.Or(p.RefuseTwin(current, run), err); err != nil {
		return nil, err
	}
	writer := Writer{Store: p.Store, Repo: p.Repo}
	if err := refuseRun(p.Store, tree, inputs, run); err != nil {
		// The baseline is still the baseline when the files have moved on since.
		if current != nil && current.Key() == run.Key() {
			return &Promotion{Baseline: current, Already: true}, nil
		}
		return nil, fmt.Errorf("run %s cannot be promoted: %w", run.Key(), err)
	}
	install := InstallRequest{
		Baseline: run.AsBaseline(time.Now()), Stored: true, Replacing: req.Replacing, AcceptingPins: req.AcceptingPins, Approver: req.Approver,
		Tree: tree, Committing: req.Committing,
	}
	if install.Replacing == "" {
		if install.Replacing, err = replacedBy(run); err != nil {
			return nil, err
		}
	}
	if install.Along, err = uncommittedInputs(p, tree, inputs, req.Commit); err != nil {
		return nil, err
	}
	promotion, err := writer.Install(ctx, install)
	if err == nil && !promotion.Already {
		promotion.Luck = luckOf(p.Store, run)
	}
	return promotion, err
}

func replacedBy(run *record.Run) (string, error) {
	switch {
	case !run.HasProvenance():
		return "", fmt.Errorf("run %s does not say which baseline it began under: add --replacing KEY, or --replacing none", run.Key())
	case run.Provenance.Baseline == nil:
		return register.None, nil
	}
	return *run.Provenance.Baseline, nil
}

func refuseRun(store *gitstore.Store, tree *project.Tree, inputs gitstore.Inputs, run *record.Run) error {
	const again = "; type `digline check`"
	for name, artifact := range run.Artifacts {
		if !artifact.Withheld && isUnsafe(name) {
			return fmt.Errorf("its artifact %s lies outside the project or in .git or .digline, and a baseline would publish it", words.Line(name))
		}
	}
	switch {
	case run.Projected:
		return errors.New("it is a projection, which only its data owner can approve")
	case run.ConfigHash != tree.Suite.ConfigHash:
		return fmt.Errorf("it was judged by other rules (config_hash %s, and the suite's is %s)%s", words.Line(run.ConfigHash), tree.Suite.ConfigHash, again)
	case run.RejudgedFrom != "":
		return errors.New("it is rejudged, and only a live run can be a baseline" + again)
	case run.IsPartial():
		return errors.New("it is partial" + again)
	case run.HasProvenance() && run.InputsDigest() == "":
		return errors.New("its inputs changed while it was under way" + again)
	case run.HasProvenance() && run.InputsDigest() != inputs.Digest():
		changed, err := project.ChangedSince(store, run.InputsDigest(), inputs)
		if err != nil {
			return err
		}
		cause := "its inputs are not the working tree's"
		if len(changed) > 0 {
			cause += " (changed: " + words.Line(words.Some(changed)) + ")"
		}
		return errors.New(cause + again)
	}
	if differing := differingCases(tree, run); len(differing) > 0 {
		return fmt.Errorf("its cases are not the suite's (%s)%s", words.Line(words.Some(differing)), again)
	}
	return refuseUnjudged(store, run)
}

func refuseUnjudged(store *gitstore.Store, run *record.Run) error {
	advice := "; mend that, then type `digline check`"
	alone, err := gate.Compare(run, nil)
	switch {
	case err != nil:
		return err
	case len(alone.Errors) > 0:
		if store.Resumable(run.Key()) {
			advice += ", or `digline check --resume " + run.Key() + "` to pay only for what has no answer"
		}
		first := alone.Errors[0]
		subject := "the aggregate " + first.Verdict.Assertion
		if first.CaseID != "" {
			subject = "case " + first.CaseID
		}
		return fmt.Errorf("it holds %s, such as %s%s", words.Count(len(alone.Errors), "error"), words.Line(subject+": "+first.Verdict.PublicReason()), advice)
	case alone.NothingJudged:
		return errors.New("it judged no case" + advice)
	case len(alone.OutOfBand) > 0:
		return fmt.Errorf("the judge scored case %s outside its calibration band%s", words.Line(alone.OutOfBand[0].CaseID), advice)
	case len(alone.PassedNo)+len(alone.FailedYes) > 0:
		return errors.New("the judge contradicts a reviewed answer" + advice)
	}
	return nil
}

func isUnsafe(artifact string) bool {
	name := strings.ToLower(strings.ReplaceAll(artifact, `\`, "/"))
	return path.IsAbs(name) || strings.Index(name, ":/") == 1 || slices.ContainsFunc(strings.Split(name, "/"), func(segment string) bool {
		return segment == ".." || segment == ".git" || segment == gitstore.Folder
	})
}

func differingCases(tree *project.Tree, run *record.Run) []string {
	unmatched := make(map[string]bool, len(run.Results))
	for i := range run.Results {
		unmatched[run.Results[i].ID] = true
	}
	var differing []string
	for i := range tree.Suite.Cases {
		id := tree.Suite.Cases[i].ID
		if !unmatched[id] {
			differing = append(differing, id)
		}
		delete(unmatched, id)
	}
	for id := range unmatched {
		differing = append(differing, id)
	}
	slices.Sort(differing)
	return differing
}

// uncommittedInputs lists the inputs that a commit must take along to sign the
// run. Those that are only watched are the user's to commit, so they refuse --commit.
func uncommittedInputs(p *project.Project, tree *project.Tree, inputs gitstore.Inputs, committing bool) ([]string, error) {
	if p.Repo == nil {
		return nil, nil
	}
	head, err := p.Repo.Head()
	if err != nil {
		return nil, err
	}
	own, others, err := tree.Uncommitted(inputs, p.Repo.At(head))
	if err != nil {
		return nil, err
	}
	if tree.ReadsEvidence() {
		units, err := uncommittedUnits(evidence.Of(p), p.Repo.At(head), committing)
		if err != nil {
			return nil, err
		}
		own = slices.Compact(slices.Sorted(slices.Values(slices.Concat(own, units))))
		others = slices.DeleteFunc(others, func(file string) bool { _, isOwn := slices.BinarySearch(own, file); return isOwn })
	}
	if committing && len(others) > 0 {
		cause := fmt.Sprintf("the run also depends on uncommitted files that are not the suite's own: %s\nto commit them together, type `digline promote` without --commit, then the git command that it prints",
			words.Line(words.Some(others)))
		typed := func(files ...string) string { return project.Typed(p.Repo.Top(), files...) }
		cause = strings.Join(append([]string{cause}, p.Repo.Hindrances(others, typed)...), "\n")
		if hint := tree.WatchHint(others); hint != "" {
			cause += "\n" + hint
		}
		return nil, errors.New(cause)
	}
	return slices.Concat(own, others), nil
}

// uncommittedUnits lists the files that the evidence manifest stands for. Without them a clone judges nothing.
func uncommittedUnits(archive *evidence.Archive, head repo.Snapshot, committing bool) ([]string, error) {
	along, lacking, err := archive.Uncommitted(head)
	if committing && len(lacking) > 0 {
		return nil, fmt.Errorf("the run's evidence cannot be committed with its manifest: changed since it was consolidated, or ignored by git: %s\n"+
			"to commit them together, undo that and promote again; to keep the change, first type %s and check again",
			words.Line(words.Some(lacking)), archive.Command("consolidate"))
	}
	return along, err
}
