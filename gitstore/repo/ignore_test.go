//go:build unix

package repo_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/testkit/gittest"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomIgnoreFile(random *rand.Rand) string {
	var text strings.Builder
	for range 1 + random.IntN(5) {
		text.WriteString(pick(random, "", "", "", "", "!", "!", "/", "!/", "#", " "))
		for i := range pick(random, 1, 1, 1, 2, 2, 3) {
			if i > 0 {
				text.WriteString("/")
			}
			text.WriteString(pick(random,
				"a", "b", "A", "ab", "*", "*", "**", "**", "***", "?", "??", "*.go", "a*", "*b", "*.*", "**b", "?**", "*a*o",
				"[ab]", "[!a]", "[^a]*", "[a-c]b", "[A-Z]*", "[]]", "[a-]", "[b-a]", `[\]a]`, "[a", "[[]*", "[a-c-e]", "[/]",
				"[[:alpha:]]", "[[:upper:]]*", "*[[:digit:][:space:]]", "[[:punct:]]*", "[[:nope:]]", "[[:a]", "[![:lower:]]",
				`\#c`, `\!d`, `\*`, `\a`, `\A`, `e\ `, `e `, `\[x]`, `a\`, `a\\`, "é", "?é"))
		}
		text.WriteString(pick(random, "", "", "", "/", "/") + pick(random, "", "", "", "  ", "\t") + pick(random, "\n", "\n", "\r\n"))
	}
	return text.String()
}

func TestRandomIgnoreFilesAgreeWithGit(t *testing.T) {
	g := gittest.New(t)
	g.Write("a/tracked", "")
	head := g.Commit("first")
	for _, dir := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "b/ab/"} {
		for _, name := range []string{"x.go", "a.go", "Bb", "cb", "c", "-", "]", "#c", "!d", "*", "e ", "e", "[x]", "f1", "é", `a\`} {
			g.Write(dir+name, "")
		}
	}
	r := open(t, g.Dir)
	sizes := map[int]bool{}
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		rules := map[string]string{}
		for _, name := range []string{".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"} {
			rules[name] = pick(random, "", "", "*\n") + randomIgnoreFile(random)
			g.Write(name, rules[name])
		}
		check(r.SetConfig("core.ignoreCase", strconv.FormatBool(seed%4 == 0)))
		untracked := split(g.Git("status", "--porcelain", "-z", "--untracked-files=all"))
		var listed []string
		for _, f := range must(r.Worktree().Files(repo.Selection{Roots: []string{"."}, Keep: func(path string) bool { return path != "a/tracked" }})) {
			listed = append(listed, "?? "+f.Path)
		}
		what := fmt.Sprintf("seed %d, rules %q", seed, rules)
		equal(t, what, fmt.Sprintf("%q", listed), fmt.Sprintf("%q", untracked))
		equal(t, what, must(r.Stamp()) == head, len(untracked) == 0)
		if sizes[len(untracked)] = true; t.Failed() {
			return
		}
	}
	if !sizes[0] || len(sizes) < 30 {
		t.Errorf("the rules gave too few outcomes: %v", sizes)
	}
}
