package approve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

// InstallRequest asks for a document to become the baseline.
type InstallRequest struct {
	// Baseline is the document as it will be committed; see Run.AsBaseline.
	Baseline *record.Run
	// Stored says that it comes from a run in the store, which must still be there.
	Stored bool
	// Replacing is the key of the baseline that must be in force, or "none".
	Replacing string
	// AcceptingPins names exactly the pinned files that the promotion changes.
	AcceptingPins []string
	// Approver is who approved it at a data owner's review page, if anyone did.
	Approver register.Person
	// Along is the files to commit with the store's own.
	Along []string
	// Tree, unless nil, is the suite that the run was made from.
	Tree *project.Tree
	Committing
}

// Promotion is a run that became the baseline.
type Promotion struct {
	Baseline *record.Run
	// Already is set when it was the baseline before, so that nothing was written.
	Already bool
	// Comparison sets it against the baseline that it replaced. It is nil when Already.
	Comparison   *gate.Result
	AcceptedPins []string
	// Luck is set when the run scored higher than others of the same inputs.
	Luck *gate.Luck
	Recorded
}

// Install writes a baseline with the register line that approves it, and
// commits them if asked. Of two racing calls that replace one baseline, one fails.
func (d Writer) Install(ctx context.Context, req InstallRequest) (*Promotion, error) {
	work := d.work("Approve a new baseline of suite "+d.Store.Suite, d.Store.Baseline())
	if err := req.Check(d.Repo, work.Files...); err != nil {
		return nil, err
	}
	promotion := &Promotion{Baseline: req.Baseline}
	if err := d.Store.Locked(func() error { return d.install(req, promotion) }); err != nil {
		return nil, err
	}
	work.Trailers = append(work.Trailers, Trailer{TrailerRun, req.Baseline.Key()})
	if promotion.Already {
		// An earlier call may have written the files and left them uncommitted.
		pending, err := d.Uncommitted(work.Files)
		if err != nil || !slices.Contains(pending, d.Store.Baseline()) {
			return promotion, err
		}
		work.Files = pending
	}
	if req.Replacing == register.None {
		work.Subject = "Approve the first baseline of suite " + d.Store.Suite
	}
	work.Trailers = append(work.Trailers, Trailer{TrailerReplaces, req.Replacing}, Trailer{TrailerDisposition, string(register.Accepted)})
	work.Files = slices.Concat(work.Files, req.Along)
	var err error
	promotion.Written, err = req.Finish(ctx, d.Repo, work)
	return promotion, err
}

func (d Writer) install(req InstallRequest, promotion *Promotion) error {
	current, err := d.Store.ReadBaseline()
	if err != nil {
		return err
	}
	if err := d.refuseUnapproved(); err != nil {
		return err
	}
	if current != nil && current.Key() == req.Baseline.Key() {
		promotion.Baseline, promotion.Already = current, true
		return nil
	}
	if req.Stored && !d.Store.HasRun(req.Baseline.Key()) {
		return fmt.Errorf("run %s was deleted meanwhile: type `digline check`", req.Baseline.Key())
	}
	if keyOf(current) != req.Replacing {
		return fmt.Errorf("the baseline in force is %s, not %s: type `digline compare --run %s` to see what this run gives up against it, then promote with --replacing %[1]s",
			keyOf(current), words.Line(req.Replacing), req.Baseline.Key())
	}
	if promotion.Comparison, err = gate.Compare(req.Baseline, current); err != nil {
		return err
	}
	if req.Tree != nil {
		req.Tree.NoteUnnamed(promotion.Comparison)
	}
	if promotion.AcceptedPins, err = acceptPins(promotion.Comparison.Pins, req.AcceptingPins); err != nil {
		return err
	}
	line := comparisonLine(promotion.Comparison, register.Accepted)
	line.Act, line.Approver = register.Promotion, req.Approver
	if req.Baseline.Projected {
		// It bears the owner's time, so that two branches which import it write one line.
		line.Imported, line.RecordedAt = true, req.Baseline.PromotedAt
	}
	if line.Transition, err = transition(current, req.Baseline); err != nil {
		return err
	}
	promotion.Approval, err = d.write(line, gitstore.Edit{Path: d.Store.Baseline(), Content: gitstore.Document(req.Baseline)})
	return err
}

// refuseUnapproved stops a line from starting at a hand-edited baseline, from
// where no chain would lead back to the committed one.
func (d Writer) refuseUnapproved() error {
	change, err := d.pending()
	switch {
	case err != nil:
		return err
	case change.Kind == verify.Unapproved, change.Kind == verify.Removed && !d.amendsFirst():
		return fmt.Errorf("%s differs from the committed baseline, and nobody approved that: type `git checkout HEAD -- %s`",
			change.Path, project.Typed(d.Repo.Top(), change.Path))
	}
	return nil
}

// amendsFirst reports whether the working tree has dropped a register that
// held only the first promotion, as is done to amend its commit.
func (d Writer) amendsFirst() bool {
	working, errWorking := register.Read(d.Store, d.Store.Register())
	head, errHead := d.Repo.Head()
	committed, errCommitted := d.committedFile(head, d.Store.Register())
	return errors.Join(errWorking, errHead, errCommitted) == nil && len(working.Entries) == 0 && bytes.Count(committed, []byte("\n")) == 1
}

// pending judges the working tree's baseline as the next commit's.
func (d Writer) pending() (verify.Change, error) {
	if d.Repo == nil {
		return verify.Change{Kind: verify.Unchanged}, nil
	}
	parents, err := d.parents()
	if err != nil {
		return verify.Change{}, err
	}
	return d.against(parents...)
}

// against judges the working tree's baseline as that of a child of the commits.
func (d Writer) against(parents ...repo.ID) (verify.Change, error) {
	proposal := verify.Proposal{Roots: []string{d.Store.Root}, New: d.Repo.Worktree()}
	for _, parent := range parents {
		proposal.Trusted = append(proposal.Trusted, d.Repo.At(parent))
	}
	changes, err := new(verify.Verifier).Verify(proposal)
	return changes.Baseline(d.Store.Layout), err
}

func acceptPins(pins gate.Pins, accepting []string) ([]string, error) {
	sorted := func(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }
	implicated := sorted(pins.Broken())
	if slices.Equal(implicated, sorted(accepting)) {
		return implicated, nil
	}
	if len(implicated) == 0 {
		return nil, fmt.Errorf("no pinned file changed, so there is nothing to accept in %s: leave --accepting-pin out", words.Line(words.Some(accepting)))
	}
	var flags []string
	for _, file := range implicated {
		flags = append(flags, "--accepting-pin "+words.ShellWord(words.Line(file)))
	}
	return nil, fmt.Errorf("this promotion changes %s: read the diff in `digline compare`, then promote with exactly %s",
		words.Count(len(implicated), "pinned file"), strings.Join(flags, " "))
}

// work starts the description of a commit of the suite's register and these files.
func (d Writer) work(subject string, files ...string) Work {
	return Work{
		Subject:  subject,
		Files:    append(files, d.Store.Register(), d.Store.Attributes()),
		Trailers: []Trailer{{TrailerSuite, d.Store.Suite}},
	}
}

// Uncommitted keeps the files in which the working tree differs from HEAD.
func (d Writer) Uncommitted(files []string) ([]string, error) {
	if d.Repo == nil {
		return nil, nil
	}
	head, err := d.Repo.Head()
	if err != nil {
		return nil, err
	}
	committed, err := d.Repo.At(head).Files(repo.Selection{Roots: files})
	if err != nil {
		return nil, err
	}
	working, err := d.Repo.Worktree().Files(repo.Selection{Roots: files})
	return project.AsInputs(committed).Changed(project.AsInputs(working)), err
}
