package imports

import (
	"path"
	"strings"
)

func python(code string) (found []Reference) {
	for _, match := range syntax().pythonImport.FindAllStringSubmatch(code, -1) {
		for _, module := range importedNames(match[1]) {
			found = append(found, pythonModule(module)...)
		}
	}
	for _, match := range syntax().pythonFrom.FindAllStringSubmatch(code, -1) {
		module := match[1]
		if !strings.HasSuffix(module, ".") {
			module += "."
		}
		// An imported name may be a module itself.
		for _, name := range importedNames(match[2]) {
			found = append(found, pythonModule(module+name)...)
		}
	}
	if strings.Contains(code, "import_module") || strings.Contains(code, "__import__") {
		for _, module := range quotedIn(code) {
			found = append(found, pythonModule(module)...)
		}
	}
	return found
}

// importedNames reads "a, b as c".
func importedNames(list string) (names []string) {
	for line := range strings.Lines(list) {
		line, _, _ = strings.Cut(line, "#")
		for item := range strings.SplitSeq(line, ",") {
			if words := strings.Fields(strings.Trim(item, "()\\ \t\r\n")); len(words) > 0 {
				names = append(names, words[0])
			}
		}
	}
	return names
}

// pythonModule gives the files that importing a dotted name runs: each package on the way, and the module.
func pythonModule(dotted string) (found []Reference) {
	name := strings.TrimLeft(dotted, ".")
	dots := len(dotted) - len(name)
	file := strings.Repeat("../", max(0, dots-1))
	if dots > 0 {
		found = append(found, Reference{Path: file + "__init__.py", Relative: true})
	}
	for part := range strings.SplitSeq(name, ".") {
		file = path.Join(file, part)
		found = append(found,
			Reference{Path: file + ".py", Relative: dots > 0},
			Reference{Path: file + "/__init__.py", Relative: dots > 0})
	}
	return found
}

func javaScript(code string) (found []Reference) {
	for _, text := range quotedIn(code) {
		if strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../") {
			found = append(found, javaScriptModule(text)...)
		} else if alias, rest, _ := strings.Cut(text, "/"); alias == "@" || alias == "~" {
			found = append(found, javaScriptModule(rest)...)
		}
	}
	return found
}

// javaScriptModule tries every extension, also in place of one: TypeScript imports rules.ts as "./rules.js".
func javaScriptModule(name string) []Reference {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, ".js"), ".mjs")
	relative := strings.HasPrefix(name, ".")
	found := []Reference{{Path: stem + ".json", Relative: relative}}
	for _, kind := range javaScriptKinds {
		found = append(found,
			Reference{Path: stem + kind, Relative: relative},
			Reference{Path: stem + "/index" + kind, Relative: relative})
	}
	return found
}

// goPackages gives the file's own package, and each folder that the end of an import path may name.
func goPackages(code string) []Reference {
	found := []Reference{{Path: "*.go", Relative: true, Pattern: true}}
	declarations, _, _ := strings.Cut(code, "\nfunc ")
	for _, text := range quotedIn(declarations) {
		for _, rest, more := strings.Cut(text, "/"); more; _, rest, more = strings.Cut(rest, "/") {
			found = append(found, Reference{Path: path.Join(rest, "*.go"), Pattern: true})
		}
	}
	return found
}

func ruby(code string) (found []Reference) {
	for _, match := range syntax().rubyRequire.FindAllStringSubmatch(code, -1) {
		found = append(found, Reference{Path: match[1] + ".rb"}, Reference{Path: "lib/" + match[1] + ".rb"})
	}
	return found
}
