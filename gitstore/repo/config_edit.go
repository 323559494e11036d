package repo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
)

// SetConfig gives a key one value in the repository's own config file,
// leaving every other line as it is.
func (r *Repo) SetConfig(key, value string) error {
	section, subsection, name := splitKey(key)
	set := func(c *gitconfig.Config) { c.SetOption(section, subsection, name, value) }
	return r.editConfig(key, set, "--replace-all", key, value)
}

// UnsetConfig removes a key, if it is set, from the repository's own config file.
func (r *Repo) UnsetConfig(key string) error {
	section, subsection, name := splitKey(key)
	unset := func(c *gitconfig.Config) {
		if subsection == "" {
			c.Section(section).RemoveOption(name)
		} else if len(c.Section(section).Subsection(subsection).RemoveOption(name).Options) == 0 {
			c.RemoveSubsection(section, subsection)
		}
	}
	return r.editConfig(key, unset, "--unset-all", key)
}

func (r *Repo) editConfig(key string, edit func(*gitconfig.Config), gitArgs ...string) error {
	if !regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*(\.[^\n\x00]+)?\.[A-Za-z][A-Za-z0-9-]*$`).MatchString(key) {
		return fmt.Errorf("%q is not a git config key", key)
	}
	if err := r.refuseUnsafe(); err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(under(r.commonDir, "config"))
	if err != nil {
		return err
	}
	if done, err := editConfigFile(path, edit); done || err != nil {
		return err
	}
	const nothingToUnset = 5
	_, err = r.ask("comments or unusual layout in its config", append([]string{"config", "--local"}, gitArgs...)...)
	if exitedWith(err, nothingToUnset) {
		return nil
	}
	return err
}

// editConfigFile declines a file that go-git would not write back as it is, such as one with comments.
func editConfigFile(path string, edit func(*gitconfig.Config)) (done bool, err error) {
	unlock, err := lock(context.Background(), path)
	if err != nil {
		return false, err
	}
	defer unlock()
	data, info, err := readWithInfo(path)
	if err != nil || !(config{}).parse(string(data)) {
		return false, err
	}
	c := gitconfig.New()
	encoded := func() []byte {
		var out bytes.Buffer
		_ = gitconfig.NewEncoder(&out).Encode(c) // a Buffer cannot fail
		return out.Bytes()
	}
	if gitconfig.NewDecoder(bytes.NewReader(data)).Decode(c) != nil || !bytes.Equal(encoded(), data) {
		return false, nil
	}
	edit(c)
	if err := replaceBytes(path, info.Mode().Perm(), encoded()); err != nil {
		return false, err
	}
	return true, os.Chmod(path, info.Mode().Perm()) // the umask may have narrowed it
}
