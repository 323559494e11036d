package hook

import "strings"

const (
	// executableKey is the git setting that says where digline is, so that no
	// script holds a path of this machine. In a shared folder it is also what
	// turns the scripts on for a repository.
	executableKey = "digline.executable"
	// keptSuffix ends the name of the hook that was there before ours.
	keptSuffix = ".before-digline"
)

// gitHook is a hook that git runs.
type gitHook string

// Git does not run pre-commit for a merge without conflicts.
const (
	gitPreCommit      gitHook = "pre-commit"
	gitPreMergeCommit gitHook = "pre-merge-commit"
	gitPrePush        gitHook = "pre-push"
)

var gitHooks = []gitHook{gitPreCommit, gitPreMergeCommit, gitPrePush}

// subcommand is what follows `digline hook`.
func (h gitHook) subcommand() string {
	if h == gitPreMergeCommit {
		return string(gitPreCommit)
	}
	return string(h)
}

// script does not end in exec, so that lines a user appends still run.
func (h gitHook) script(shared bool) string {
	var text strings.Builder
	text.WriteString("#!/bin/sh\n# Written by `digline hook install`; `digline hook uninstall` undoes it.\n")
	feed := ""
	if h == gitPrePush {
		text.WriteString("refs=$(cat; echo .)\n")
		feed = `printf %s "${refs%.}" | `
	}
	text.WriteString(`kept="$(dirname "$0")/` + string(h) + keptSuffix + `"
if [ -x "$kept" ]; then
	` + feed + `"$kept" "$@" || exit
fi
digline=$(git config --get ` + executableKey + ")\n")
	if shared {
		text.WriteString("# Other repositories use this folder too.\n[ -n \"$digline\" ] || exit 0\n")
	}
	text.WriteString(`[ -x "$digline" ] || digline=$(command -v digline) || {
	echo "digline: the ` + string(h) + ` hook cannot find digline; ` +
		`put it on PATH or run \"digline hook install\" again (--no-verify skips the hooks once)" >&2
	exit 1
}
` + feed + `"$digline" hook ` + h.subcommand() + ` "$@" || exit` + "\n")
	return text.String()
}

// isScript reports whether text is one of our scripts, unedited.
func (h gitHook) isScript(text string) bool { return text == h.script(false) || text == h.script(true) }

// isCalledIn reports whether a script or a manager's config runs our command, outside a comment.
func (h gitHook) isCalledIn(text string) bool {
	for line := range strings.Lines(text) {
		code, _, _ := strings.Cut(" "+strings.Join(strings.Fields(line), " "), " #")
		before, _, found := strings.Cut(code, " hook "+h.subcommand())
		if found && strings.Contains(before, "digline") {
			return true
		}
	}
	return false
}
