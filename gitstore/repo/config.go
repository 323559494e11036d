package repo

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/gcfg"
)

// config holds the last value of each key, in canonicalKey's form.
type config map[string]configValue

type configValue struct {
	text string
	bare bool // written without "=", which means true
}

// Config returns a setting as `git config --get` does, from all scopes.
func (r *Repo) Config(key string) (string, bool, error) {
	c, err := r.config()
	value, ok := c[canonicalKey(key)]
	return value.text, ok, err
}

// splitKey splits section.subsection.name; the subsection may hold dots.
func splitKey(key string) (section, subsection, name string) {
	section, name, _ = strings.Cut(key, ".")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		subsection, name = name[:dot], name[dot+1:]
	}
	return section, subsection, name
}

func joinKey(section, subsection, name string) string {
	if subsection != "" {
		subsection += "."
	}
	return strings.ToLower(section) + "." + subsection + strings.ToLower(name)
}

func canonicalKey(key string) string { return joinKey(splitKey(key)) }

func (c config) text(key string) string { return c[key].text }

func (c config) flag(key string, otherwise bool) bool {
	value, ok := c[key]
	if !ok {
		return otherwise
	}
	return value.bare || isTrue(value.text)
}

func isTrue(text string) bool {
	switch strings.ToLower(text) {
	case "", "false", "no", "off", "0":
		return false
	}
	return true
}

// ConfigPath returns a setting that names a file, expanded as git expands it, or "".
func (r *Repo) ConfigPath(key string) (string, error) {
	path, _, err := r.configPath(key)
	return path, err
}

func (r *Repo) configPath(key string) (path string, isSet bool, err error) {
	text, isSet, err := r.Config(key)
	path, plain := plainPath(text)
	if plain || err != nil {
		return path, isSet, err
	}
	// Only the last value is given to git: when that is optional and absent, git's commands use no earlier one.
	path, err = r.ask("a special prefix in "+key, "-c", "digline.path="+text, "config", "--type=path", "digline.path")
	if exitedWith(err, 1) { // optional, and absent
		return "", false, nil
	}
	return path, true, err
}

// plainPath expands ~. It declines ~user, %(prefix) and :(optional), whose meaning depends on the installed git.
func plainPath(text string) (path string, plain bool) {
	first, rest, _ := strings.Cut(text, "/")
	if first == "~" {
		return homeFile(rest), true
	}
	return text, !strings.HasPrefix(text, "~") && first != "%(prefix)" && !strings.HasPrefix(text, ":(optional)")
}

// has reports whether any key starts with prefix and ends with suffix.
func (c config) has(prefix, suffix string) bool {
	for key := range c {
		if strings.HasPrefix(key, prefix) && strings.HasSuffix(key, suffix) {
			return true
		}
	}
	return false
}

// parse adds a file's settings. It reports false for syntax that it leaves to git.
// It calls go-git's parser directly, since go-git's config reads a bare key as empty, and so false.
func (c config) parse(text string) (ok bool) {
	defer func() { ok = recover() == nil && ok }() // gcfg panics on some escapes
	add := func(section, subsection, name, value string, bare bool) error {
		if name != "" {
			c[joinKey(section, subsection, name)] = configValue{value, bare}
		}
		return nil
	}
	return gcfg.ReadWithCallback(strings.NewReader(text), add) == nil
}

// ownConfig reads the repository's config file alone, as git does to learn its format.
func (r *Repo) ownConfig() (config, error) {
	path := under(r.commonDir, "config")
	text, err := readOptional(path)
	c := config{}
	if err != nil || c.parse(text) {
		return c, err
	}
	return r.configFromGit("--file", path)
}

// config returns the settings now in force.
func (r *Repo) config() (config, error) {
	system := ""
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		system = cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), usualSystemConfig)
	}
	paths := []string{system, userFile("config"), homeFile(".gitconfig")}
	if global, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		paths = []string{system, global}
	}
	var texts []string
	for _, path := range append(paths, under(r.commonDir, "config"), under(r.gitDir, "config.worktree")) {
		text, err := readUsers(path)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	overrides, understood := environmentConfig()
	version := fmt.Sprint(texts, overrides, understood, os.Getenv("GIT_CONFIG_PARAMETERS"))
	return r.configs.get(version, func() (config, error) {
		c := config{}
		for i, text := range texts {
			if i < len(texts)-1 || c.flag("extensions.worktreeconfig", false) {
				understood = understood && c.parse(text)
			}
		}
		maps.Copy(c, overrides)
		includes := c.has("include.", "path") || c.has("includeif.", ".path")
		if understood && !includes && (system != usualSystemConfig || !systemConfigIsElsewhere()) {
			return c, nil
		}
		// In a repository that it does not trust, git would list the other scopes alone, and succeed.
		if err := r.refuseUnsafe(); err != nil {
			return nil, err
		}
		return r.configFromGit()
	})
}

const usualSystemConfig = "/etc/gitconfig"

// systemConfigIsElsewhere reports an installed git that alone knows where its system config is.
func systemConfigIsElsewhere() bool {
	usual := []string{"/usr/bin/git", "/bin/git", "/usr/lib/git-core/git", "/usr/libexec/git-core/git"}
	path := gitProgram()
	return path != "" && (runtime.GOOS != "linux" || !slices.Contains(usual, path))
}

func (r *Repo) configFromGit(scope ...string) (config, error) {
	args := append([]string{"config", "--list", "-z"}, scope...)
	out, err := r.ask("config includes or unusual config syntax", args...)
	c := config{}
	for item := range strings.SplitSeq(out, "\x00") {
		if key, text, hasValue := strings.Cut(item, "\n"); key != "" {
			c[key] = configValue{text, !hasValue}
		}
	}
	return c, err
}

// environmentConfig reads GIT_CONFIG_COUNT. What `git -c` passes to its children is left to git.
func environmentConfig() (c config, understood bool) {
	c = config{}
	count, err := strconv.Atoi(cmp.Or(os.Getenv("GIT_CONFIG_COUNT"), "0"))
	if err != nil {
		return c, false
	}
	for i := range count {
		key, ok := os.LookupEnv("GIT_CONFIG_KEY_" + strconv.Itoa(i))
		if !ok {
			return c, false
		}
		c[canonicalKey(key)] = configValue{text: os.Getenv("GIT_CONFIG_VALUE_" + strconv.Itoa(i))}
	}
	return c, os.Getenv("GIT_CONFIG_PARAMETERS") == ""
}
