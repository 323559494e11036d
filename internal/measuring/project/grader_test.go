package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore/repo"
)

func TestAGraderIsAllOfItsFiles(t *testing.T) {
	for name, test := range map[string]struct {
		check string
		files map[string]string
		want  string
	}{
		"python": {`command = ["python3", "evals/grade.py"]`, map[string]string{
			"evals/grade.py": "import json, rules as r\nfrom shared.text import (\n  clean,  # a module\n)\n" +
				"# import app\nopen(os.path.join(HERE, 'data', 'bad.txt'))\nprint('app', 'evals')",
			"evals/rules.py": "def f():\n    from pkg import deep", "evals/data/bad.txt": "import app",
			"src/shared/__init__.py": "", "src/shared/text/clean.py": "from ..base import x", "src/shared/base.py": "",
			"pkg/deep.py": `glob("words/*.txt")`, "words/a.txt": "", "words/b.md": "", "app.py": "",
		}, "evals/data/bad.txt evals/grade.py evals/rules.py pkg/deep.py " +
			"src/shared/__init__.py src/shared/base.py src/shared/text/clean.py words/a.txt"},
		"a module": {`command = ["python3", "-m", "checks.tone"]`, map[string]string{
			"checks/tone.py": "from . import limits\nopen('cases.jsonl')", "checks/limits.py": "", "checks/other.py": "",
		}, "checks/limits.py checks/tone.py"},
		"a line of Python": {`command = ["python3", "-c", "import rules; rules.main()"]`,
			map[string]string{"rules.py": "", "app.py": ""}, "rules.py"},
		"node": {`command = ["node", "grade.mjs"]`, map[string]string{
			"grade.mjs": `import {ok} from "./lib/ok.js"; const r = require('./rules')`, "lib/ok.ts": `import "../cut"`,
			"rules/index.js": "", "cut.json": "", "app.js": "",
		}, "cut.json grade.mjs lib/ok.ts rules/index.js"},
		"shell": {`command = ["sh", "-c", "./bin/grade"]`, map[string]string{
			"bin/grade":  "#!/bin/sh\n# not app.sh\n. \"$(dirname \"$0\")/lib.sh\"\ngrep -f $DIR/words.txt",
			"bin/lib.sh": "python3 -m rules", "rules.py": "", "words.txt": "", "app.sh": "",
		}, "bin/grade bin/lib.sh rules.py words.txt"},
		"go": {`command = ["go", "run", "./grade"]`, map[string]string{
			"grade/main.go": `import "example.com/shop/internal/rules"`, "grade/more.go": "", "internal/rules/a.go": "", "main.go": "",
		}, "grade/main.go grade/more.go internal/rules/a.go"},
		"listed": {"command = [\"python3\", \"grade.py\"]\nfiles = [\"rules\", \"!rules/*.md\"]", map[string]string{
			"grade.py": "import app", "app.py": "", "rules/a.txt": "", "rules/notes.md": "",
		}, "grade.py rules/a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			tree, err := loadGrader(t, test.check, test.files)
			if err != nil {
				t.Fatal(err)
			}
			files := tree.graders[graderKey(tree.Suite.Rules[0].Program)]
			if got := strings.Join(files, " "); got != test.want {
				t.Errorf("got %s", got)
			}
			for _, file := range files {
				if !tree.Touches([]string{file}) {
					t.Errorf("%s is no input", file)
				}
			}
		})
	}
}

func TestAListedGraderFileMustExist(t *testing.T) {
	_, err := loadGrader(t, "command = [\"sh\", \"grade.sh\"]\nfiles = [\"rule.txt\"]", map[string]string{"rules.txt": ""})
	if err == nil || !strings.Contains(err.Error(), "rule.txt matches no file") {
		t.Errorf("got %v", err)
	}
}

func loadGrader(t *testing.T, check string, files map[string]string) (*Tree, error) {
	dir := t.TempDir()
	files["cases.jsonl"] = `{"id": "a"}`
	files["suite.toml"] = "[suite]\nname = \"s\"\ncases = \"cases.jsonl\"\nwatch = []\n" +
		"[target]\ntype = \"command\"\ncommand = [\"cat\"]\n[[assertions]]\ntype = \"command\"\nname = \"c\"\n" + check
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return Load(repo.Folder(dir), ".", "suite.toml")
}
