package words

import "strings"

// ShellPaths formats paths as the arguments of a command, so that none reads as a flag or as git's magic.
func ShellPaths(paths ...string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		if strings.HasPrefix(path, "-") || strings.HasPrefix(path, ":") {
			path = "./" + path
		}
		quoted[i] = ShellWord(Line(path))
	}
	return strings.Join(quoted, " ")
}
