package repo

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// discover searches upward from start, as far as git would.
func discover(start string) (top, gitDir string, err error) {
	var ceilings []string
	for _, dir := range filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES")) {
		if resolved, err := realPath(dir); err == nil && filepath.IsAbs(dir) {
			ceilings = append(ceilings, resolved)
		}
	}
	crossDevices := isTrue(os.Getenv("GIT_DISCOVERY_ACROSS_FILESYSTEM"))
	for dir := start; ; dir = filepath.Dir(dir) {
		dotGit := under(dir, ".git")
		if gitDir := followGitFile(dotGit); gitDir != "" {
			return dir, gitDir, nil
		}
		if info, err := os.Stat(dotGit); err == nil && !info.IsDir() {
			const advice = "if it was moved, run: git worktree repair"
			return "", "", fmt.Errorf("%s does not lead to a repository; %s", dotGit, advice)
		}
		parent := filepath.Dir(dir)
		if parent == dir || slices.Contains(ceilings, parent) || !crossDevices && !sameDevice(dir, parent) {
			return "", "", fmt.Errorf("%s: %w", start, ErrNotRepository)
		}
	}
}

func sameDevice(a, b string) bool {
	first, errFirst := lstat(a)
	second, errSecond := lstat(b)
	return errFirst == nil && errSecond == nil && (first.dev == second.dev || first.mode != modeFolder)
}

// followGitFile returns the git folder that path is or points at, or "".
func followGitFile(path string) string {
	if target, ok := strings.CutPrefix(firstLine(path), "gitdir: "); ok {
		path = under(filepath.Dir(path), target)
	}
	path, err := realPath(path)
	if err != nil || !exists(under(path, "HEAD")) {
		return ""
	}
	if common := commonDirOf(path); !exists(under(common, "objects")) || !exists(under(common, "refs")) {
		return ""
	}
	return path
}

func commonDirOf(gitDir string) string {
	if named := firstLine(under(gitDir, "commondir")); named != "" {
		return under(gitDir, named)
	}
	return gitDir
}
