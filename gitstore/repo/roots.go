package repo

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// roots are clean paths, sorted, none within another. The top is "".
type roots []string

func cleanRoots(paths []string) (roots, error) {
	var all, outermost roots
	for _, root := range paths {
		root = path.Clean(root)
		if root == "." {
			root = ""
		}
		if isAbsolute(root) || isWithin(root, "..") {
			return nil, fmt.Errorf("%s is outside the working tree", root)
		}
		all = append(all, root)
	}
	slices.Sort(all) // a folder comes before what it holds
	for _, root := range all {
		if !outermost.cover(root) {
			outermost = append(outermost, root)
		}
	}
	return outermost, nil
}

// cover reports whether path is a root or lies below one.
func (rs roots) cover(path string) bool {
	if len(rs) > 0 && rs[0] == "" {
		return true
	}
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if _, found := slices.BinarySearch(rs, path[:end]); found {
			return true
		}
	}
	return false
}

// reach reports whether the folder dir can hold anything that the roots cover.
func (rs roots) reach(dir string) bool {
	if rs.cover(dir) {
		return true
	}
	i, _ := slices.BinarySearch(rs, dir+"/")
	return i < len(rs) && isWithin(rs[i], dir)
}

func (rs roots) include(path string, mode Mode) bool {
	if mode == modeFolder || mode == ModeSubmodule {
		return rs.reach(path)
	}
	return rs.cover(path)
}
