package exchange

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/internal/approving/capture"
	"github.com/digline/digline-go/internal/gating/gate"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/owner/names"
	"github.com/digline/digline-go/internal/owner/projection"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/record"
)

// Export writes to out every election and the projection of the baseline or,
// unless runName is empty, of that run. The same store gives the same bytes.
func Export(p *project.Project, runName, out string) (bundle *Bundle, err error) {
	if _, err := p.TreeWithoutCases(); p.KeptElsewhere() {
		return nil, err
	}
	if err := cmp.Or(mayReplace(out), p.CheckOutput(out)); err != nil {
		return nil, err
	}
	var run *record.Run
	if runName != "" {
		run, err = p.ChooseRun(runName)
		if err != nil {
			return nil, err
		}
	}
	table, err := names.Own(p.Store)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	err = table.Update(func(rows *names.Rows) error {
		var edits []gitstore.Edit
		bundle, edits, err = pack(p, run, rows)
		if err != nil {
			return err
		}
		// The tokens are stored before any leaves, and the export is noted once it is whole.
		if err := p.Store.Apply(edits...); err != nil {
			return err
		}
		if err := p.WriteOutput(out, bundle.write); err != nil {
			return err
		}
		return p.Store.Apply(names.NoteExport(p.Store.Layout))
	})
	return bundle, err
}

// mayReplace keeps a slip in --out from destroying a file that git does not hold.
func mayReplace(out string) error {
	info, err := os.Stat(out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(out)
		if err != nil {
			return err
		}
		defer file.Close()
		start, err := io.ReadAll(io.LimitReader(file, 256))
		if err != nil || len(start) == 0 || gjson.GetBytes(start, versionKey).Exists() {
			return err
		}
	}
	return fmt.Errorf("%s exists and is not an export: name another file with --out", out)
}

// pack gives the bundle, and the edits that store its tokens.
func pack(p *project.Project, run *record.Run, rows *names.Rows) (_ *Bundle, edits []gitstore.Edit, _ error) {
	baseline, err := p.Store.ReadBaseline()
	if err != nil {
		return nil, nil, err
	}
	bundle := &Bundle{Tenant: p.Store.Tenant, Suite: p.Store.Suite, NameTable: rows.ID, Projection: baseline}
	elections, err := capture.Added(p.Store.Layout, p.Files)
	if err != nil {
		return nil, nil, err
	}
	bundle.Elections, edits, err = rows.Tokenize(p.Store, elections)
	if err != nil {
		return nil, nil, err
	}
	if run != nil {
		bundle.Projection, err = run, projectRun(run, baseline, rows)
	} else {
		bundle.Approver, err = approverOf(p.Store, baseline)
		if err == nil {
			err = projectOne(baseline, rows.ID, rows.Mint)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if bundle.Projection == nil && bundle.Elections == nil {
		return nil, nil, remedy.Errorf("suite %s has no election and no baseline to export: type %s, then %s",
			p.Store.Suite, remedy.Check, remedy.Promote)
	}
	return bundle, append(edits, rows.Edits()...), nil
}

// approverOf refuses a baseline that was edited by hand. The owner has no
// hook to notice that, and the import would record it as their approval.
func approverOf(store *gitstore.Store, baseline *record.Run) (by ledger.Approver, err error) {
	if baseline == nil {
		return by, nil
	}
	line, err := approve.LineApproving(store, baseline)
	if err != nil {
		return by, err
	} else if line == nil {
		return by, remedy.Errorf("no line of %s approves %s as it is now: type %s, then %s",
			store.Register(), store.Baseline(), remedy.Check, remedy.Promote)
	}
	by = ledger.ApproverOf(line.Approver)
	if err := by.Validate(); err != nil {
		return by, remedy.Errorf("%s: %w: restore the file, or type %s, then %s",
			store.Register(), err, remedy.Run, remedy.Promote)
	}
	return by, nil
}

func projectOne(run *record.Run, table string, mint projection.Mint) error {
	if run == nil {
		return nil
	}
	key := run.Key()
	if err := projection.Project(run, table, mint); err != nil {
		return fmt.Errorf("run %s cannot be exported: %w", key, err)
	}
	return nil
}

// projectRun refuses a run that would pass at the other side only for lack of
// what is dropped, such as the digest that shows an edited case.
func projectRun(run, baseline *record.Run, rows *names.Rows) error {
	run.PromotedAt = "" // only the baseline in force carries the owner's approval
	here, err := gate.Compare(run, baseline)
	if err != nil {
		return err
	}
	key, exit, sentence := run.Key(), here.Exit(), here.Sentence()
	if err := projectOne(run, rows.ID, rows.Mint); err != nil {
		return err
	}
	// The baseline is not exported, so it must not bring an erased row back.
	if err := projectOne(baseline, rows.ID, rows.Scratch().Mint); err != nil {
		return err
	}
	there, err := gate.Compare(run, baseline)
	if err == nil && exit != gate.Fine && there.Exit() == gate.Fine {
		err = remedy.Errorf("the projection of run %s would pass, though the run does not (%s): "+
			"type %s, then undo the change or promote it", key, sentence, remedy.Compare.With("--run", key))
	}
	return err
}
