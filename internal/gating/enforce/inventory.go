package enforce

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/ledger"
)

// largestSuiteFile keeps a search for suites from reading TOML that holds data.
const largestSuiteFile = 16 << 20

// inventory is the files of a snapshot that matter to the gate, by name alone.
type inventory struct {
	baselines, private []string
	// links holds the files that lie where a folder of baselines could be.
	links []repo.File
	// electing lists the suites that have a book of elections.
	electing []gitstore.Layout
	// namedLikeSuites holds the files that have the default suite file's name.
	namedLikeSuites []string
	// suites reads every TOML file, once.
	suites func() ([]suiteFile, error)
}

// suiteFile is a suite, with the store that it resolves to.
type suiteFile struct {
	path   string
	layout gitstore.Layout
}

func takeInventory(files repo.Snapshot) (*inventory, error) {
	v := &inventory{}
	var candidates []string
	var err error
	v.links, err = files.Files(repo.Selection{Roots: []string{"."}, Keep: func(file string) bool {
		if path.Base(file) == project.DefaultSuiteFile {
			v.namedLikeSuites = append(v.namedLikeSuites, file)
		}
		if IsPrivate(file) {
			v.private = append(v.private, file)
		} else if _, ok := gitstore.BaselineOf(file); ok {
			v.baselines = append(v.baselines, file)
		} else if layout, ok := ledger.ElectionsOf(file); ok {
			v.electing = append(v.electing, layout)
		} else if maybeSuite(file) {
			candidates = append(candidates, file)
		} else {
			return verify.AboveBaselines(file)
		}
		return false
	}})
	v.suites = sync.OnceValues(func() (found []suiteFile, _ error) {
		for _, file := range candidates {
			identity, ok := identify(files, file)
			if !ok {
				continue
			}
			root, err := project.RootOf(files, file)
			if err != nil {
				return nil, err
			}
			found = append(found, suiteFile{file, gitstore.Layout{Root: root, Tenant: identity.Tenant, Suite: identity.Name}})
		}
		return found, nil
	})
	return v, err
}

// IsPrivate reports whether a file must stay out of git. Where the disk ignores
// case, a file under "Runs" is read as a run.
func IsPrivate(file string) bool { return gitstore.IsPrivate(strings.ToLower(file)) }

func maybeSuite(file string) bool {
	return strings.HasSuffix(file, ".toml") && !strings.HasSuffix(file, "suite.proposed.toml")
}

// identify takes a file that cannot be read, such as a link that leads nowhere, for no suite.
func identify(files repo.Snapshot, file string) (suite.Identity, bool) {
	data, err := repo.ReadFile(files, file, largestSuiteFile)
	if err != nil {
		return suite.Identity{}, false
	}
	return suite.Identify(data)
}

// resolvingTo lists the suite files that resolve to a baseline.
func (v *inventory) resolvingTo(layout gitstore.Layout) (paths []string, err error) {
	files, err := v.suites()
	for _, file := range files {
		if file.layout == layout {
			paths = append(paths, file.path)
		}
	}
	return paths, err
}

// suiteSource is what a suite is loaded from: a snapshot, and the working files
// that git ignores, since no commit can hold those and a run reads them all the same.
type suiteSource struct {
	repo.Snapshot
	working repo.Snapshot
	// asked holds every file that was looked up, found or not.
	asked map[string]bool
}

func (q *inquiry) sourceOf(files repo.Snapshot) *suiteSource {
	return &suiteSource{Snapshot: files, working: q.repo.Worktree(), asked: map[string]bool{}}
}

func (s *suiteSource) Lookup(file string) (repo.File, error) {
	s.asked[file] = true
	return s.holder(file).Lookup(file)
}

func (s *suiteSource) Open(file string) (io.ReadCloser, error) { return s.holder(file).Open(file) }

func (s *suiteSource) holder(file string) repo.Snapshot {
	if _, err := s.Snapshot.Lookup(file); errors.Is(err, fs.ErrNotExist) {
		if listed, err := s.working.Files(repo.Selection{Roots: []string{file}}); err == nil && len(listed) == 0 {
			return s.working
		}
	}
	return s.Snapshot
}
