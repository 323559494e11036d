package starter

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/project"
)

const mostArtifacts = 20

var (
	// bystanders are the top-level folders that seldom change an answer.
	bystanders = []string{"doc", "docs", "example", "examples", "test", "tests"}
	// paperwork is the top-level files that none does.
	paperwork   = []string{"readme", "license", "licence", "copying", "notice", "changelog", "contributing", "code_of_conduct", "security"}
	promptKinds = []string{"", ".txt", ".md", ".prompt", ".j2", ".jinja", ".jinja2", ".tmpl", ".hbs", ".yaml", ".yml"}
)

// findings is what a suite should name, relative to its folder. With no watch, every file is watched.
type findings struct{ prompts, watch, unwatched []string }

// survey looks at the application's files: those below dir or, when dir has
// none or the command reaches out of it, those of the whole repository.
func survey(dir string, command []string) (findings, error) {
	all, folder, err := filesAround(dir)
	if err != nil {
		return findings{}, err
	}
	var own []string
	for _, file := range all {
		if name, inside := strings.CutPrefix(file, folder); inside && name != casesFile {
			own = append(own, name)
		}
	}
	if len(own) == 0 || slices.ContainsFunc(command, func(word string) bool { return strings.HasPrefix(filepath.ToSlash(word), "../") }) {
		return sortOut(all, strings.Repeat("../", strings.Count(folder, "/"))), nil
	}
	found := sortOut(own, "")
	if folder != "" && len(found.watch) > 0 {
		found.unwatched = append(found.unwatched, "all outside this folder")
	}
	return found, nil
}

// filesAround lists what git does not ignore in dir's repository, without hidden
// files, and gives dir's own path there, which is empty or ends with a slash.
func filesAround(dir string) (names []string, folder string, err error) {
	files := repo.Folder(dir)
	if repository, err := repo.Open(dir); err == nil {
		defer repository.Close()
		below, _ := filepath.Rel(repository.Top(), dir)
		files, folder = repository.Worktree(), strings.TrimPrefix(filepath.ToSlash(below)+"/", "./")
	} else if !errors.Is(err, repo.ErrNotRepository) {
		return nil, "", err
	}
	_, err = files.Files(repo.Selection{Roots: []string{"."}, Keep: func(file string) bool {
		if !strings.Contains("/"+strings.TrimPrefix(file, folder), "/.") {
			names = append(names, file)
		}
		return false // only the names are needed, so nothing is hashed
	}})
	slices.Sort(names)
	return names, folder, err
}

// sortOut spells each file, or a pattern for it, after the prefix that leads to it.
func sortOut(files []string, prefix string) (found findings) {
	for _, file := range files {
		folder, _, inFolder := strings.Cut(file, "/")
		extension := path.Ext(file)
		switch prose := extension == "" || extension == ".md"; {
		case inFolder && folder == gitstore.EvidenceFolder, file == casesFile:
			continue // the suite names these itself
		case inFolder && slices.Contains(bystanders, folder):
			found.unwatched = append(found.unwatched, prefix+folder+"/")
			continue
		case inFolder:
			found.watch = append(found.watch, prefix+project.Literal(folder)+"/**")
		case !prose:
			found.watch = append(found.watch, prefix+"*"+project.Literal(extension))
		case !slices.Contains(paperwork, strings.ToLower(strings.TrimSuffix(file, extension))):
			found.watch = append(found.watch, prefix+project.Literal(file))
		}
		if strings.Contains(strings.ToLower(file), "prompt") && slices.Contains(promptKinds, extension) && len(found.prompts) < mostArtifacts {
			found.prompts = append(found.prompts, prefix+file)
		}
	}
	if len(found.watch) == 0 {
		return findings{}
	}
	slices.Sort(found.watch)
	found.watch, found.unwatched = slices.Compact(found.watch), slices.Compact(found.unwatched)
	return found
}
