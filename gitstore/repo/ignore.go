package repo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// ignoreRules are the rules in force in a folder, weakest first.
type ignoreRules []ignoreRule

type ignoreRule struct {
	pattern
	negated bool
}

// with returns the rules followed by those of a file in the folder base.
func (rules ignoreRules) with(text, base string) ignoreRules {
	rules = slices.Clip(rules)
	for line := range strings.SplitSeq(text, "\n") {
		line = trimUnescapedSpaces(strings.TrimSuffix(line, "\r"))
		if line != "" && line[0] != '#' {
			line, negated := strings.CutPrefix(line, "!")
			rules = append(rules, ignoreRule{newPattern(line, base), negated})
		}
	}
	return rules
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return line[:len(trimmed)+1]
	}
	return trimmed
}

func (rules ignoreRules) ignores(path string, isFolder, foldCase bool) bool {
	for _, rule := range slices.Backward(rules) {
		if rule.matches(path, isFolder, foldCase) {
			return !rule.negated
		}
	}
	return false
}

func ignoredError(path string) error {
	return fmt.Errorf("%s is ignored by git, so it cannot be committed; see the rule with: %s",
		path, "git check-ignore -v "+path)
}

// Ignores reports an untracked file that `git add` would not take, whether or not it exists.
func (r *Repo) Ignores(file string) (bool, error) {
	d, err := r.disk()
	if err != nil || entryAt(d.index.entries, file) != nil {
		return false, err
	}
	rules, err := d.outerIgnoreRules()
	if err != nil {
		return false, err
	}
	folder := ""
	for name := range strings.SplitSeq(file, "/") {
		text, err := d.ruleFile(folder + ".gitignore")
		if err != nil {
			return false, err
		}
		rules = rules.with(text, folder)
		if path := folder + name; rules.ignores(path, path != file, d.foldCase) {
			return true, nil
		}
		folder += name + "/"
	}
	return false, nil
}

func (r *Repo) refuseIgnored(files []string) error {
	for _, file := range files {
		if ignored, err := r.Ignores(file); ignored || err != nil {
			return cmp.Or(err, ignoredError(file))
		}
	}
	return nil
}

// outerIgnoreRules reads the rules that come from outside the working tree.
func (d *disk) outerIgnoreRules() (ignoreRules, error) {
	if d.repo == nil {
		return nil, nil
	}
	global, local, err := d.outerRuleFiles("core.excludesfile", "ignore", "info/exclude")
	return ignoreRules{}.with(global, "").with(local, ""), err
}

// outerRuleFiles reads the user's and the repository's own ignore or attributes file.
func (d *disk) outerRuleFiles(key, userName, localName string) (global, local string, err error) {
	path, isSet, err := d.repo.configPath(key)
	if !isSet {
		path = userFile(userName)
	}
	if err == nil {
		global, err = readUsers(under(d.top, path))
	}
	if err != nil {
		return "", "", err
	}
	local, err = readOptional(under(d.repo.commonDir, localName))
	return global, local, err
}

// ruleFile reads a .gitignore, .gitattributes or .gitmodules, which git never follows as a symlink.
// An absent one is taken from the index; a .gitignore only when a sparse checkout left it out.
func (d *disk) ruleFile(path string) (string, error) {
	stat, err := lstat(d.abs(path))
	if err == nil && stat.mode.isRegular() {
		return readUsers(d.abs(path))
	}
	e := entryAt(d.index.entries, path)
	if e == nil || !e.stat.mode.isRegular() || strings.HasSuffix(path, ".gitignore") && e.flags&skipWorktree == 0 {
		return "", nil
	}
	data, err := d.repo.Blob(e.id)
	return strings.TrimPrefix(string(data), bom), err
}
