package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

// KeptElsewhere reports whether a data owner keeps the suite, and only its projections are here.
func (p *Project) KeptElsewhere() bool { return p.keptElsewhere }

// ErrNoSuiteFile is why a baseline whose suite is broken or gone has no run to judge.
var ErrNoSuiteFile = errors.New("no readable suite file leads to this baseline, so nothing can be judged against it")

// OpenStoreAlone gives a project of no suite the store of a baseline that no suite file leads to.
func (p *Project) OpenStoreAlone(layout gitstore.Layout) (err error) {
	p.keptElsewhere = slices.Contains(p.projected(layout.Root), layout)
	p.working.err = ErrNoSuiteFile
	p.Store, err = gitstore.OpenIn(p.Repo, p.Top, layout)
	return err
}

// openProjected opens a suite that has no file here, by the name in options.Suite
// or because it is the store's only one. It fails with noFile when there is none.
func openProjected(options Options, noFile error) (_ *Project, err error) {
	start, errStart := resolve(cmp.Or(options.Root, "."))
	repository, errRepo := repo.Open(start)
	if errStart != nil || errRepo != nil {
		return nil, noFile
	}
	p := &Project{Top: repository.Top(), Repo: repository, Files: repository.Worktree(), keptElsewhere: true}
	p.scope = options.Scope()
	defer func() {
		if err != nil {
			_ = p.Close()
		}
	}()
	root, _ := relative(p.Top, start)
	if options.Root == "" {
		if root, err = RootOf(p.Files, path.Join(root, DefaultSuiteFile)); err != nil {
			return nil, err
		}
	}
	found := slices.DeleteFunc(p.projected(root), func(l gitstore.Layout) bool {
		return cmp.Or(options.Suite, l.Suite) != l.Suite || cmp.Or(options.Tenant, l.Tenant) != l.Tenant
	})
	if len(found) == 0 {
		return nil, noFile
	} else if len(found) > 1 {
		var choices []string
		for _, l := range found {
			choices = append(choices, fmt.Sprintf("--tenant %s --suite %s", l.Tenant, l.Suite))
		}
		return nil, errors.New("the store holds the projections of several suites: add one of " + words.Some(choices))
	}
	p.working.err = fmt.Errorf("suite %s is kept by its data owner, and only its projections are here: "+
		"type this command at the owner's side", found[0].Suite)
	if p.Store, err = gitstore.OpenIn(p.Repo, p.Top, found[0]); err != nil {
		return nil, err
	}
	return p, p.verify(options)
}

// projected lists the suites whose baseline or, for want of one, first run is a projection.
func (p *Project) projected(root string) (layouts []gitstore.Layout) {
	store := os.DirFS(filepath.Join(p.OnDisk(root), gitstore.Folder))
	baselines, _ := fs.Glob(store, "*/baselines/*.json") // only a bad pattern fails
	runs, _ := fs.Glob(store, "*/runs/*/*.json")
	seen := map[gitstore.Layout]bool{}
	for _, file := range slices.Concat(baselines, runs) {
		layout, isBaseline := gitstore.BaselineOf(path.Join(root, gitstore.Folder, file))
		if folder := path.Dir(file); !isBaseline {
			layout = gitstore.Layout{Root: root, Tenant: path.Dir(path.Dir(folder)), Suite: path.Base(folder)}
		}
		if !seen[layout] {
			seen[layout] = true
			if data, _ := fs.ReadFile(store, file); gjson.GetBytes(data, "projected").Bool() {
				layouts = append(layouts, layout)
			}
		}
	}
	return layouts
}

// chooseProjection is ChooseRun where no inputs can choose. The baseline counts
// as a run, since its own was never stored here.
func (p *Project) chooseProjection(name string) (*record.Run, error) {
	baseline, err := p.Store.ReadBaseline()
	switch {
	case err != nil:
		return nil, err
	case baseline != nil && name == baseline.Key():
		return baseline, nil
	case name != "" && name != Latest:
		return p.Store.ReadRun(name)
	}
	wanted := (*gitstore.Summary).WholeAndLive
	if name == Latest {
		wanted = func(*gitstore.Summary) bool { return true }
	}
	run, err := newestSince(p.Store, baseline, wanted)
	if err == nil && run == nil && baseline == nil {
		err = &NoRunError{Suite: p.Store.Suite, KeptElsewhere: true}
	}
	if err != nil {
		return nil, err
	}
	return cmp.Or(run, baseline), nil
}

// ImportedSince reads the newest whole, live run if it is newer than the baseline, and otherwise gives nil.
func ImportedSince(store *gitstore.Store, baseline *record.Run) (*record.Run, error) {
	return newestSince(store, baseline, (*gitstore.Summary).WholeAndLive)
}

type runFilter = func(*gitstore.Summary) bool

func newestSince(store *gitstore.Store, baseline *record.Run, wanted runFilter) (*record.Run, error) {
	listing, err := store.List()
	if err != nil {
		return nil, err
	}
	// A file that cannot be read is refused, also when it is the only one.
	if _, err := listing.Latest(); err != nil {
		return nil, err
	}
	newest, err := listing.Newest(wanted)
	if err != nil || newest == nil {
		return nil, err
	}
	if baseline != nil {
		if approved := gitstore.Summarize(baseline); !newest.Time().After(approved.Time()) {
			return nil, nil
		}
	}
	return store.ReadRun(newest.Key)
}
