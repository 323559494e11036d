package repo_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func TestReadHeadsOnEverySide(t *testing.T) {
	g := gittest.New(t)
	g.Write("a/long", "0123456789")
	g.Write("short", "01")
	g.Write("empty", "")
	g.Symlink("short", "link")
	g.Symlink("a", "folder")
	commit := g.Commit("start")
	r, err := repo.Open(g.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	paths := []string{"a/long", "short", "empty", "link", "folder/long", "a", "absent/x", "short/x"}
	heads := []string{"0123", "01", "", "", "", "", "", ""}
	faults := []error{nil, nil, nil, repo.ErrNotPlainFile, repo.ErrNotPlainFile, repo.ErrNotPlainFile, fs.ErrNotExist, fs.ErrNotExist}
	for name, side := range map[string]repo.Snapshot{"disk": r.Worktree(), "index": r.Index(), "commit": r.At(repo.ID(commit)), "folder": repo.Folder(g.Dir)} {
		visits := make(chan int, len(paths))
		err := repo.ReadHeads(t.Context(), side, paths, 4, func(i int, head []byte, err error) {
			if visits <- i; string(head) != heads[i] || !errors.Is(err, faults[i]) {
				t.Errorf("%s, %s: got %q, %v", name, paths[i], head, err)
			}
		})
		if err != nil || len(visits) != len(paths) {
			t.Errorf("%s: %d visits, %v", name, len(visits), err)
		}
	}
}
