package project

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/plumbing/parallel"
	"github.com/digline/digline-go/internal/plumbing/version"
	"github.com/digline/digline-go/record"
)

// Draft is a run that has begun: all that is known of it before any call.
type Draft struct {
	// Run lacks results, aggregates, usage and the target's configuration.
	Run    *record.Run
	Tree   *Tree
	Inputs gitstore.Inputs
	// Baseline is the one in force, or nil.
	Baseline *record.Run

	project *Project
	began   time.Time
}

// Begin records what a run of the working tree is made from.
func (p *Project) Begin() (*Draft, error) {
	d := &Draft{project: p, began: time.Now()}
	var stamp string
	var errs [3]error // kept apart so that the same fault is always reported first
	_ = parallel.All(
		func() error {
			if d.Tree, errs[0] = p.Tree(); errs[0] == nil {
				d.Inputs, errs[0] = d.Tree.Inputs()
			}
			return nil
		},
		func() error { d.Baseline, errs[1] = p.Store.ReadBaseline(); return nil },
		func() error {
			if p.Repo != nil {
				stamp, errs[2] = p.Repo.Stamp()
			}
			return nil
		},
	)
	if err := cmp.Or(cmp.Or(errs[:]...), p.RefuseTwin(d.Baseline)); err != nil {
		return nil, err
	}
	s := d.Tree.Suite
	d.Run = &record.Run{
		SchemaVersion: record.SchemaVersion, DiglineVersion: version.String(),
		Tenant: s.Tenant, Suite: s.Name, Environment: s.Environment, ConfigHash: s.ConfigHash,
		CreatedAt:   record.FormatTime(d.began),
		Artifacts:   map[string]record.Artifact{},
		JudgeConfig: check.JudgeConfig(s.AllRules()),
		Provenance:  d.provenance(),
	}
	if stamp != "" {
		d.Run.GitCommit = &stamp
	}
	for file, text := range s.Artifacts {
		name, _ := d.Tree.fromRoot(file)
		d.Run.Artifacts[name] = record.NewArtifact(text)
	}
	for _, file := range s.Pinned {
		name, _ := d.Tree.fromRoot(file)
		d.Run.Pinned = append(d.Run.Pinned, name)
	}
	return d, nil
}

func (d *Draft) provenance() *record.Provenance {
	s := d.Tree.Suite
	facts := &record.Provenance{
		Version: record.ProvenanceVersion, SuitePath: s.Path, Watch: d.Tree.Watch, Inputs: d.Inputs.Digest(),
		Samples: s.Samples, MinAgreement: (*record.Float)(s.MinAgreement), FalseAlarmRate: s.Gate.FalseAlarmRate,
		Cases: make(map[string]string, len(s.Cases)), Instruments: d.instruments(), Logs: d.Tree.logs(), Named: d.Tree.Named(),
	}
	if root := d.Tree.Layout.Root; root != "." {
		facts.Root = root
	}
	if d.Baseline != nil {
		facts.Baseline = new(d.Baseline.Key())
	}
	for i := range s.Cases {
		facts.Cases[s.Cases[i].ID] = s.Cases[i].Digest()
	}
	if len(s.Aggregates) > 0 {
		facts.Labels, facts.Groups, facts.Aggregates = s.Labels(), s.Groups(), map[string]record.Metric{}
		for _, aggregate := range s.Aggregates {
			facts.Aggregates[aggregate.ID] = aggregate.Metric
		}
	}
	return facts
}

func (d *Draft) instruments() map[string]record.Instrument {
	instruments := map[string]record.Instrument{}
	for _, rule := range d.Tree.Suite.AllRules() {
		if rule.Model == nil && rule.Program == nil {
			continue
		}
		instrument, seen := instruments[rule.ID]
		if !seen {
			instrument = record.Instrument{Check: rule.Name, Files: map[string]string{}}
		}
		if judge := rule.JudgeIdentity(); judge != "" && !slices.Contains(instrument.Judges, judge) {
			instrument.Judges = append(instrument.Judges, judge)
			slices.Sort(instrument.Judges)
		}
		if rule.Program != nil {
			for _, file := range d.Tree.Suite.NamedBy(rule.Program) {
				if found, ok := d.Tree.namedFile(file); ok {
					instrument.Files[file] = string(found.Blob)
				} else if i, isLink := slices.BinarySearchFunc(d.Inputs, file, byPath); isLink { // to what no commit holds
					instrument.Files[file] = string(d.Inputs[i].Blob)
				}
			}
		}
		instruments[rule.ID] = instrument
	}
	return instruments
}

// SuiteFolder is where the suite's commands run.
func (d *Draft) SuiteFolder() string { return d.project.OnDisk(d.Tree.Suite.Dir) }

// Among gives the paths that inputs has for any of the files, which are named as on a command line.
func (p *Project) Among(inputs gitstore.Inputs, files []string) []string {
	var found []string
	for _, file := range files {
		dir, err := resolve(filepath.Dir(file))
		name, _ := relative(p.Top, filepath.Join(dir, filepath.Base(file)))
		if _, isInput := slices.BinarySearchFunc(inputs, name, byPath); isInput && err == nil {
			found = append(found, name)
		}
	}
	return found
}

// Watches reports whether a file, named as on a command line, is an input. A suite that does not load has none.
func (p *Project) Watches(file string) bool {
	tree, err := p.Tree()
	if err != nil {
		return false
	}
	inputs, err := tree.Inputs()
	return err == nil && len(p.Among(inputs, []string{file})) > 0
}

// Disturbed lists the inputs that changed since the run began, also those that
// were changed and put back, as by a stash or a checkout. Any voids its digest.
func (d *Draft) Disturbed() ([]string, error) {
	now, err := d.Tree.inputs(d.Tree.Files.Lookup)
	if err != nil {
		return nil, err
	}
	if changed := d.Inputs.Changed(now); len(changed) > 0 {
		return changed, nil
	}
	var rewritten []string
	for _, file := range d.Inputs {
		info, err := os.Stat(d.project.OnDisk(file.Path))
		if err == nil && !info.IsDir() && info.ModTime().After(d.began) && info.ModTime().Before(time.Now()) {
			rewritten = append(rewritten, file.Path)
		}
	}
	return rewritten, nil
}
