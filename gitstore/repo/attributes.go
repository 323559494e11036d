package repo

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// conversion says when git changes a file's content on its way into a blob.
type conversion int

const (
	never      conversion = iota
	ifTextIsCR            // when it holds a CR and is not binary
	ifCR
	always
)

// The states of an attribute that has no value.
const (
	attributeSet   = "\x00set"
	attributeUnset = "\x00unset"
)

type attributeRule struct {
	pattern
	settings []string // such as text, -text, !text or eol=lf
}

// attributes reads attribute files as they are needed. It answers only whether
// a file is converted; converting is left to git.
type attributes struct {
	disk *disk

	mu        sync.Mutex
	inFolder  map[string][]attributeRule // weakest first, with those of the folders above
	strongest []attributeRule
	macros    map[string][]string
}

// parse reads a file's rules. Only a file at the top may define macros.
func (a *attributes) parse(text, base string) (rules []attributeRule) {
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t")
		fields := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t\r\n", c) })
		if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
			glob, _ := strconv.Unquote(quoted)
			fields = append([]string{glob}, strings.Fields(line[len(quoted):])...)
		}
		if len(fields) < 2 || line[0] == '#' || strings.HasPrefix(fields[0], "!") {
			continue
		}
		if macro, ok := strings.CutPrefix(fields[0], "[attr]"); !ok || macro == "" {
			rules = append(rules, attributeRule{newPattern(fields[0], base), fields[1:]})
		} else if base == "" {
			a.macros[macro] = fields[1:]
		}
	}
	return rules
}

func (a *attributes) loadTop() error {
	global, local, err := a.disk.outerRuleFiles("core.attributesfile", "attributes", "info/attributes")
	if err != nil {
		return err
	}
	system := ""
	if !isTrue(os.Getenv("GIT_ATTR_NOSYSTEM")) {
		system, err = readUsers("/etc/gitattributes")
		if err != nil {
			return err
		}
	}
	top, err := a.disk.ruleFile(".gitattributes")
	if err != nil {
		return err
	}
	a.macros = map[string][]string{"binary": {"-text"}}
	a.inFolder = map[string][]attributeRule{"": a.parse(system+"\n"+global+"\n"+top, "")}
	a.strongest = a.parse(local, "")
	return nil
}

func (a *attributes) rulesIn(prefix string) ([]attributeRule, error) {
	if rules, ok := a.inFolder[prefix]; ok {
		return rules, nil
	}
	parent, _ := path.Split(prefix[:len(prefix)-1])
	rules, err := a.rulesIn(parent)
	if err != nil {
		return nil, err
	}
	text, err := a.disk.ruleFile(prefix + ".gitattributes")
	if err != nil {
		return nil, err
	}
	a.inFolder[prefix] = append(slices.Clip(rules), a.parse(text, prefix)...)
	return a.inFolder[prefix], nil
}

func (a *attributes) of(file string) (map[string]string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inFolder == nil {
		if err := a.loadTop(); err != nil {
			return nil, err
		}
	}
	prefix, _ := path.Split(file)
	rules, err := a.rulesIn(prefix)
	values := map[string]string{}
	for _, rule := range slices.Backward(slices.Concat(rules, a.strongest)) {
		if rule.matches(file, false, a.disk.foldCase) {
			a.fill(values, rule.settings)
		}
	}
	return values, err
}

// fill records the settings that no stronger one has decided.
func (a *attributes) fill(values map[string]string, settings []string) {
	for _, setting := range slices.Backward(settings) {
		name, value, hasValue := strings.Cut(setting, "=")
		switch {
		case setting[0] == '-':
			name, value = name[1:], attributeUnset
		case setting[0] == '!':
			name, value = name[1:], ""
		case !hasValue:
			value = attributeSet
		}
		if _, decided := values[name]; !decided {
			values[name] = value
			if value == attributeSet {
				a.fill(values, a.macros[name])
			}
		}
	}
}

// IsFiltered says whether a working file has a filter, such as Git LFS, in this
// clone or any other. Git merges what the filter stores, not the file's lines.
func (r *Repo) IsFiltered(file string) (bool, error) {
	filter, err := r.filterOf(file)
	return filter != "" && filter != attributeUnset, err
}

func (r *Repo) filterOf(file string) (string, error) {
	d, err := r.disk()
	if err != nil {
		return "", err
	}
	values, err := d.attributes.of(file)
	return values["filter"], err
}

func (d *disk) conversionOf(file string) (conversion, error) {
	if d.repo == nil {
		return never, nil
	}
	values, err := d.attributes.of(file)
	isGiven := func(name string) bool { return values[name] != "" && values[name] != attributeUnset }
	switch {
	case isGiven("filter") && d.config.has("filter."+values["filter"]+".", ""),
		isGiven("ident"), isGiven("working-tree-encoding"),
		d.config.text("attr.tree") != "", os.Getenv("GIT_ATTR_SOURCE") != "":
		return always, err
	case values["text"] == attributeUnset:
		return never, err
	case values["text"] == "auto":
		return ifTextIsCR, err
	case isGiven("text"), isGiven("crlf"), isGiven("eol"):
		return ifCR, err
	case d.config.flag("core.autocrlf", false):
		return ifTextIsCR, err
	}
	return never, err
}
