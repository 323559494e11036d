package starter

import (
	"bytes"
	"cmp"
	_ "embed" // for the suite's template
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/measuring/project"
	"github.com/digline/digline-go/internal/plumbing/remedy"
	"github.com/digline/digline-go/record"
)

//go:embed suite.toml.tmpl
var suiteTemplate string

const (
	casesFile  = "cases.jsonl"
	firstCases = `{"id": "greeting", "vars": {"question": "Hello, what can you do?"}}
{"id": "capital", "vars": {"question": "What is the capital of France?"}, "assertions": [{"type": "contains", "needle": "Paris"}]}
`
)

// Wishes is what the user said of the suite. Each may be empty.
type Wishes struct {
	Name, URL string
	Command   []string
}

// Draft gives the files of a suite for the application in dir. It proposes
// artifacts and exclusions from the files that are there, and names what it excludes.
func Draft(dir string, wishes Wishes) (files []File, unwatched []string, err error) {
	switch {
	case wishes.URL != "" && len(wishes.Command) > 0:
		return nil, nil, errors.New("give a command or --url, not both")
	case wishes.Name != "" && !record.IsName(wishes.Name):
		return nil, nil, fmt.Errorf("--name %q cannot name a suite: use %s", wishes.Name, record.NameRule)
	case wishes.URL != "" && !strings.Contains(wishes.URL, "://") && !strings.HasPrefix(wishes.URL, "${"):
		return nil, nil, errors.New("--url must be a whole address, such as http://127.0.0.1:8080/answer")
	case len(wishes.Command) == 1 && strings.Contains(wishes.Command[0], " ") && !isProgram(wishes.Command[0]):
		return nil, nil, remedy.Errorf("the command runs without a shell, so leave out the quotes: type %s",
			remedy.Init.With("--").With(strings.Fields(wishes.Command[0])...))
	case len(wishes.Command) == 0:
		wishes.Command = []string{"python3", "app.py"}
	}
	folder := regexp.MustCompile(`[^A-Za-z0-9._-]+`).ReplaceAllString(filepath.Base(dir), "-")
	wishes.Name = cmp.Or(wishes.Name, strings.Trim(folder, "._-"), "app")
	found, err := survey(dir, wishes.Command)
	if err != nil {
		return nil, nil, err
	}
	var exclusions []string
	for _, name := range found.excluded {
		exclusions = append(exclusions, "!"+name)
	}
	var suite bytes.Buffer
	layout := template.Must(template.New("").Funcs(template.FuncMap{"toml": asTOML}).Parse(suiteTemplate))
	err = layout.Execute(&suite, struct {
		Wishes
		Cases            string
		Artifacts, Watch []string
	}{wishes, casesFile, found.prompts, exclusions})
	files = []File{{project.DefaultSuiteFile, suite.Bytes()}}
	if _, missing := os.Stat(filepath.Join(dir, casesFile)); missing != nil {
		files = append(files, File{casesFile, []byte(firstCases)})
	}
	return files, found.excluded, err
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// asTOML writes a string, or a list of them, in the syntax that TOML shares with JSON.
func asTOML(value any) (string, error) {
	text, err := json.Marshal(value, jsontext.SpaceAfterComma(true))
	return string(text), err
}
