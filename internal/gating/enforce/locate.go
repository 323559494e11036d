package enforce

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/internal/plumbing/words"
)

// locate finds the suite file of the baseline, or concludes why there is none.
// The path that a baseline records binds the two, whatever store lies nearer.
func (e *examination) locate() (found bool, err error) {
	s := e.suite
	recorded := s.Path != ""
	if !recorded {
		if s.Path, err = e.search(); err != nil {
			return false, err
		}
	}
	if s.Path == "" {
		s.conclude(NoSuiteFile, "no TOML suite belongs to "+s.Baseline()+", so it gates nothing here",
			"to gate it, type `digline init` and give the suite that tenant and name")
		return false, nil
	}
	identity, readable := identify(e.Files, s.Path)
	present := holds(e.Files, s.Path)
	if identity == (suite.Identity{Tenant: s.Tenant, Name: s.Suite}) || present && !readable {
		return true, nil // loading says what is wrong with a file that cannot be read
	}
	if e.cameAfterFork() {
		e.concludeBehind()
		return false, nil
	}
	retire := "to stop gating it, type " + verify.RetireCommand(s.Layout) + " and commit"
	if present {
		s.conclude(Detached, fmt.Sprintf("the suite was renamed: %s is now suite %s of tenant %s, which leaves %s behind", s.Path, identity.Name, identity.Tenant, s.Baseline()),
			"give it its name back; or, "+retire)
		return false, nil
	}
	moved, err := e.tracked.resolvingTo(s.Layout)
	if len(moved) == 0 {
		s.conclude(Detached, fmt.Sprintf("the suite was removed or moved away: %s is not in %s, and its baseline was not retired", s.Path, e.subject()),
			"restore the file and add it; or, "+retire)
		return false, err
	}
	from := s.Path
	s.Path = moved[0]
	s.Flags = e.flags()
	s.conclude(Detached, fmt.Sprintf("the suite was moved from %s to %s", from, s.Path),
		"to approve that, type "+s.command("check")+", then "+s.command("promote")+" and commit", retire)
	return false, nil
}

// search finds the suite of a baseline that records no path. The trusted side
// comes first, so that a change cannot detach it unseen.
func (e *examination) search() (string, error) {
	now, err := e.tracked.resolvingTo(e.suite.Layout)
	if err != nil {
		return "", err
	}
	mayHaveMoved := func(file string) bool { return maybeSuite(file) || len(verify.RootsOf([]string{file})) > 0 }
	if e.Occasion != PullRequest && !slices.ContainsFunc(e.Parents[0].Changed, mayHaveMoved) {
		return cmp.Or(now...), nil
	}
	trusted, err := takeInventory(e.trusted[e.change.Parent])
	if err != nil {
		return "", err
	}
	before, err := trusted.resolvingTo(e.suite.Layout)
	// Of twins, the one that is left is the suite.
	kept := slices.DeleteFunc(slices.Clone(now), func(file string) bool { return !slices.Contains(before, file) })
	return cmp.Or(slices.Concat(kept, before, now)...), err
}

// cameAfterFork reports whether the base put the suite where it is after the branch left it.
func (e *examination) cameAfterFork() bool {
	if e.Occasion != PullRequest || e.approved() || e.Parents[0].changes(e.suite.Path) {
		return false
	}
	identity, _ := identify(e.trusted[0], e.suite.Path)
	return identity == suite.Identity{Tenant: e.suite.Tenant, Name: e.suite.Suite}
}

func (e *examination) concludeBehind() {
	if e.affected(func([]string) bool { return false }) {
		e.suite.conclude(Behind, "the base gained this suite after the branch left it, and the branch changes its inputs", catchUp)
	} else {
		e.suite.conclude(Unaffected, unaffected)
	}
}

const (
	catchUp    = "merge the base or rebase on it, so that what is judged is what would be merged"
	unaffected = "none of its inputs changed, so it was neither run nor judged"
)

// flags is what a command typed at the top of the working tree needs to reach the suite.
func (e *examination) flags() string {
	flags := ""
	if e.suite.Path != project.DefaultSuiteFile {
		flags = " --suite " + words.ShellWord(e.suite.Path)
	}
	if root, err := project.RootOf(e.repo.Worktree(), e.suite.Path); err != nil || root != e.suite.Root {
		flags += " --root " + words.ShellWord(e.suite.Root)
	}
	return flags
}
