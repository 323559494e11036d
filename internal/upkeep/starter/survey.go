package starter

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
)

const (
	mostArtifacts = 20
	// largestSource keeps the search for mentions out of data.
	largestSource = 1 << 20
)

var (
	// paperwork and tooling are what an application reads only if its code says so.
	paperwork = strings.Fields("readme license licence copying notice changelog contributing code_of_conduct security")
	tooling   = strings.Fields(`.github/workflows .gitlab-ci.yml .circleci .vscode .idea .editorconfig
		.pre-commit-config.yaml .husky .githooks`)
	testFolders = []string{"test", "tests"}
	promptKinds = []string{"", ".txt", ".md", ".prompt", ".j2", ".jinja", ".jinja2", ".tmpl", ".hbs", ".yaml", ".yml"}
	codeKinds   = strings.Fields(".py .js .mjs .cjs .jsx .ts .mts .tsx .go .rb .rs .java .kt .cs .php .sh .snap")
	configKinds = strings.Fields(".toml .yaml .yml .json .ini .cfg")
)

// findings is what a suite should name, relative to its folder.
type findings struct {
	prompts, excluded []string
	upstreams         upstreams
}

// survey finds the prompts of the application in dir, and the files of its repository that it cannot read.
func survey(dir string, command []string) (findings, error) {
	files, top, folder := repo.Folder(dir), dir, ""
	if repository, err := repo.Open(dir); err == nil {
		defer repository.Close()
		top = repository.Top()
		below, _ := filepath.Rel(top, dir)
		files, folder = repository.Worktree(), strings.TrimPrefix(filepath.ToSlash(below)+"/", "./")
	} else if !errors.Is(err, repo.ErrNotRepository) {
		return findings{}, err
	}

	var names []string
	_, err := files.Files(repo.Selection{Roots: []string{"."}, Keep: func(file string) bool {
		names = append(names, file)
		return false // only the names are needed, so nothing is hashed
	}})
	slices.Sort(names)

	var found findings
	toTop := strings.Repeat("../", strings.Count(folder, "/"))
	for _, name := range unread(files, names, command) {
		found.excluded = append(found.excluded, toTop+name)
	}
	found.prompts = promptsOf(names, folder, toTop, command)
	found.upstreams = findUpstreams(files, names, filepath.Clean(top), folder)
	return found, err
}

// promptsOf looks below folder or, when it has no file or the command reaches out of it, everywhere.
func promptsOf(names []string, folder, toTop string, command []string) (prompts []string) {
	isOwn := func(file string) bool { return strings.HasPrefix(file, folder) && file != folder+casesFile }
	reachesOut := func(word string) bool { return strings.HasPrefix(filepath.ToSlash(word), "../") }
	if slices.ContainsFunc(names, isOwn) && !slices.ContainsFunc(command, reachesOut) {
		toTop = ""
	} else {
		folder = ""
	}
	for _, file := range names {
		name, inside := strings.CutPrefix(file, folder)
		top, _, _ := strings.Cut(name, "/")
		aside := slices.Contains([]string{gitstore.EvidenceFolder, "doc", "docs", "examples", "test", "tests"}, top)
		hidden := strings.Contains("/"+name, "/.")
		if inside && !aside && !hidden && isPrompt(name) && len(prompts) < mostArtifacts {
			prompts = append(prompts, toTop+name)
		}
	}
	return prompts
}

func isPrompt(file string) bool {
	return strings.Contains(strings.ToLower(file), "prompt") && slices.Contains(promptKinds, path.Ext(file))
}

// unread lists the paperwork, tooling and tests that neither the command nor any other code mentions.
func unread(files repo.Snapshot, names, command []string) []string {
	candidates, sources := sortOut(names)
	drop := func(text string) {
		candidates = slices.DeleteFunc(candidates, func(name string) bool { return mentions(text, name) })
	}
	drop(`"` + strings.Join(command, `" "`) + `"`)
	for _, file := range sources {
		if text, err := repo.ReadFile(files, file, largestSource); err == nil && len(candidates) > 0 {
			drop(string(text))
		}
	}
	return candidates
}

// sortOut gives what might be excluded, and the code and settings that could say otherwise.
func sortOut(names []string) (candidates, sources []string) {
	var mixed []string // test folders with more than code, which may be a prompt or knowledge
	for _, file := range names {
		top, _, inFolder := strings.Cut(file, "/")
		kind := path.Ext(file)
		tool := slices.IndexFunc(tooling, func(name string) bool { return strings.HasPrefix(file+"/", name+"/") })
		isProse := slices.Contains([]string{"", ".md", ".txt", ".rst"}, kind)
		switch isCode := slices.Contains(codeKinds, kind); {
		case tool >= 0:
			candidates = append(candidates, tooling[tool])
		case !inFolder && isProse && slices.Contains(paperwork, strings.ToLower(strings.TrimSuffix(file, kind))):
			candidates = append(candidates, file)
		case inFolder && slices.Contains(testFolders, top) && isCode:
			candidates = append(candidates, top)
		case inFolder && slices.Contains(testFolders, top):
			mixed = append(mixed, top)
		case isCode || slices.Contains(configKinds, kind) && !isManifest(file):
			sources = append(sources, file)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return slices.Contains(mixed, name) })
	return slices.Compact(candidates), sources
}

// isManifest reports a file that names the README and the tests for a package manager, not for the application.
func isManifest(file string) bool {
	return slices.Contains(strings.Fields(`pyproject.toml setup.cfg tox.ini pytest.ini Cargo.toml
		package.json package-lock.json pnpm-lock.yaml tsconfig.json`), path.Base(file))
}

// mentions reports whether code may lead to a file or folder: by its name, or by all files of its kind.
func mentions(code, name string) bool {
	kind := path.Ext(name)
	signs := []string{name}
	switch {
	case slices.Contains(testFolders, name):
		signs = []string{name + "/", "from " + name, "import " + name}
		signs = append(signs, `"`+name+`.`, `"`+name+`"`, "'"+name+"'")
	case kind != "" && !strings.HasPrefix(name, "."):
		signs = append(signs, "*"+kind, `"`+kind+`"`, "'"+kind+"'", `\`+kind)
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(code, sign) })
}
