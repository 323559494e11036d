package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/record"
)

// shellNoise matches the variables that differ between two shells, hooks or CI jobs, and choose no model.
var shellNoise = strings.Fields(`
	_ __* PWD OLDPWD SHLVL SHELL* PS[0-9] PROMPT_COMMAND HIST* RANDOM SECONDS TMP TEMP TMPDIR HOSTNAME LS_COLORS
	TERM* COLOR* NO_COLOR FORCE_COLOR COLUMNS LINES TTY GPG_* DISPLAY WINDOW* WAYLAND_* XDG_* XAUTHORITY DBUS_*
	SSH_* STY TMUX* ZELLIJ* ITERM_* KITTY_* WEZTERM_* ALACRITTY_* KONSOLE_* GNOME_* WT_* VSCODE_* LC_TERMINAL*
	SECURITYSESSIONID XPC_* WSL_INTEROP INVOCATION_ID JOURNAL_STREAM SYSTEMD_* STARSHIP_* ATUIN_* DIRENV_* FNM_*
	GIT_* GITHEAD_* PRE_COMMIT* HUSKY* LEFTHOOK* npm_*
	CI_* GITHUB_* RUNNER_* ACTIONS_* GITLAB_* BUILDKITE_* CIRCLE_* BUILD_* JOB_* KUBERNETES_*`)

// environmentDigests digests each variable that may choose which system answers.
// A credential is left out: replacing a refused key is a reason to resume.
func environmentDigests() record.Local {
	digests := record.Local{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		isNoise := func(pattern string) bool { matched, _ := path.Match(pattern, name); return matched }
		if name == "" || slices.ContainsFunc(shellNoise, isNoise) || secret.IsCredential(name, value) {
			continue
		}
		if name == "PATH" { // git puts its own folder first in a hook
			isGits := func(dir string) bool { return filepath.Base(dir) == "git-core" }
			value = strings.Join(slices.DeleteFunc(filepath.SplitList(value), isGits), "\x00")
		}
		sum := sha256.Sum256([]byte(value))
		digests["$"+name] = hex.EncodeToString(sum[:8])
	}
	return digests
}
