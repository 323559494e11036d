package repo

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Init makes an empty repository in dir, whatever git's variables say.
func Init(dir, branch string) (*Repo, error) {
	name := plumbing.NewBranchReferenceName(branch)
	if name.Validate() != nil {
		return nil, fmt.Errorf("%q is not a valid branch name", branch)
	}
	gitDir := filepath.Join(dir, ".git")
	if exists(gitDir) {
		return nil, fmt.Errorf("%s is already a git repository", dir)
	}
	files := dotgit.New(osfs.New(gitDir))
	head := plumbing.NewSymbolicReference(plumbing.HEAD, name)
	if err := cmp.Or(files.Initialize(), files.SetRef(head, nil)); err != nil {
		return nil, err
	}
	settings := fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n\tfilemode = %t\n", hasExecutableBit)
	settings += "\tbare = false\n\tlogallrefupdates = true\n"
	if exists(under(gitDir, "head")) {
		settings += "\tignorecase = true\n"
	}
	top, err := realPath(dir)
	err = cmp.Or(err, os.Mkdir(under(gitDir, "hooks"), 0o777), os.Mkdir(under(gitDir, "info"), 0o777))
	if err := cmp.Or(err, os.WriteFile(under(gitDir, "config"), []byte(settings), 0o666)); err != nil {
		return nil, err
	}
	return openAt(top)
}
