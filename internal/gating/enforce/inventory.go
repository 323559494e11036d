package enforce

import (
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
	// tomlFiles holds the files that may be suites.
	tomlFiles []string
	// suites reads each of them, once.
	suites func() ([]suiteFile, error)
}

// suiteFile is a suite, with the store that it resolves to.
type suiteFile struct {
	path   string
	layout gitstore.Layout
}

func takeInventory(files repo.Snapshot) (*inventory, error) {
	v := &inventory{}
	var err error
	v.links, err = files.Files(repo.Selection{Roots: []string{"."}, Keep: func(file string) bool {
		if path.Base(file) == project.DefaultSuiteFile {
			v.namedLikeSuites = append(v.namedLikeSuites, file)
		}
		if isPrivate(file) {
			v.private = append(v.private, file)
		} else if _, ok := gitstore.BaselineOf(file); ok {
			v.baselines = append(v.baselines, file)
		} else if layout, ok := ledger.ElectionsOf(file); ok {
			v.electing = append(v.electing, layout)
		} else if maybeSuite(file) {
			v.tomlFiles = append(v.tomlFiles, file)
		} else {
			return verify.AboveBaselines(file)
		}
		return false
	}})
	v.suites = sync.OnceValues(func() (found []suiteFile, _ error) {
		for _, file := range v.tomlFiles {
			identity, ok := identify(files, file)
			if !ok {
				continue
			}
			root, err := project.RootOf(files, file)
			if err != nil {
				return nil, err
			}
			layout := gitstore.Layout{Root: root, Tenant: identity.Tenant, Suite: identity.Name}
			found = append(found, suiteFile{file, layout})
		}
		return found, nil
	})
	return v, err
}

// isPrivate reports whether a file must stay out of git. Where the disk ignores
// case, a file under "Runs" is read as a run.
func isPrivate(file string) bool { return gitstore.IsPrivate(strings.ToLower(file)) }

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
