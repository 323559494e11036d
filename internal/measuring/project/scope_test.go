//go:build unix

package project

import (
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func TestPathsAreSpelledFromWhereTheUserTyped(t *testing.T) {
	g := gittest.New(t)
	g.Write("dir/file", "")
	for _, c := range []struct{ here, prefix, want string }{
		{".", "", "./-a dir/:b 'c d'"},
		{".", "dir/", "../-a ./:b '../c d'"},
		{"dir", "", "../-a ./:b '../c d'"},
		{"dir", "other/", "../-a ./:b '../c d'"}, // a hook that changed folder
	} {
		t.Chdir(g.Path(c.here))
		t.Setenv("GIT_PREFIX", c.prefix)
		if got := repo.Typed(g.Dir, "-a", "dir/:b", "c d"); got != c.want {
			t.Errorf("in %s with GIT_PREFIX=%s: got %s, want %s", c.here, c.prefix, got, c.want)
		}
	}
}
