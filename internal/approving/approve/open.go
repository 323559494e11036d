package approve

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/measuring/project"
)

const defaultTenant = "default"

// StoreRoot turns a --root value into a Layout's Root. Without a value it is
// the nearest store at or above the working directory, else the top.
func StoreRoot(repository *repo.Repo, given string) (string, error) {
	absolute, err := filepath.Abs(given)
	if err != nil {
		return "", err
	}
	// The folder may be gone, along with the suite that it held.
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		absolute = resolved
	}
	root, err := filepath.Rel(repository.Top(), absolute)
	if err != nil || !filepath.IsLocal(root) {
		return "", fmt.Errorf("%s is outside the working tree at %s", absolute, repository.Top())
	}
	root = filepath.ToSlash(root)
	if given != "" {
		return root, nil
	}
	return project.NearestRoot(repository, repository.Worktree(), path.Join(root, project.DefaultSuiteFile))
}

// OpenWriter opens the writer of a suite by its name, without its file. An empty
// tenant is the only one with such a suite. An empty name opens the writer of the
// store itself, which can only change the approvers.
func OpenWriter(repository *repo.Repo, root, tenant, name string) (Writer, error) {
	root, err := StoreRoot(repository, root)
	if err == nil && tenant == "" && name != "" {
		tenant, err = tenantOf(repository, root, name)
	}
	if err != nil {
		return Writer{}, err
	}
	layout := gitstore.Layout{Root: root, Tenant: cmp.Or(tenant, defaultTenant), Suite: cmp.Or(name, "approvers")}
	store, err := gitstore.OpenIn(repository, repository.Top(), layout)
	return Writer{Store: store, Repo: repository}, err
}

func tenantOf(repository *repo.Repo, root, name string) (string, error) {
	var tenants []string
	note := func(file string) bool {
		if layout, ok := verify.SuiteOf(file); ok && layout.Suite == name {
			tenants = append(tenants, layout.Tenant)
		}
		return false // only the names are needed, so nothing is hashed
	}
	_, err := repository.Worktree().Files(repo.Selection{Roots: []string{path.Join(root, gitstore.Folder)}, Keep: note})
	tenants = sortedSet(tenants)
	if len(tenants) > 1 {
		err = errors.New("the tenants " + strings.Join(tenants, ", ") + " each have such a suite: add --tenant")
	}
	return cmp.Or(tenants...), err
}
