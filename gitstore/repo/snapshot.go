package repo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

// File is a file of a snapshot. For a submodule, Blob is a commit.
type File struct {
	Path string
	Blob ID
	Mode Mode
}

// Selection chooses files of a snapshot.
type Selection struct {
	// Roots are the folders or single files to look in; "." is everything.
	// They may be missing or overlap. One inside a submodule selects the submodule.
	Roots []string
	// Keep, unless nil, filters paths before anything is hashed.
	// It is never called concurrently.
	Keep func(path string) bool
	// KeepLink, unless nil, is asked about the symlinks and submodules that Keep turned down.
	KeepLink func(path string) bool
}

func (s Selection) keeps(path string, mode Mode) bool {
	return s.Keep == nil || s.Keep(path) || s.KeepLink != nil && mode.IsLink() && s.KeepLink(path)
}

// Snapshot is a set of files: the working tree, the index, a commit or a plain folder.
type Snapshot interface {
	// Files lists the selected files, sorted by path. Symlinks are not followed.
	Files(Selection) ([]File, error)
	// Lookup finds one file, ignored or not, following symlinks that stay in
	// the tree. The error for an absent file is fs.ErrNotExist.
	Lookup(path string) (File, error)
	// Open reads the file that Lookup would find, through the filter that a checkout would apply.
	Open(path string) (io.ReadCloser, error)
	// IsDir reports whether path leads to a folder.
	IsDir(path string) (bool, error)
	// Route says how path is reached.
	Route(path string) Route
}

// Route is the way to a path.
type Route struct {
	// Links lists the symlinks that it follows.
	Links []string
	// End is where it leads, whether or not anything is there, or the submodule
	// that holds that place. It is empty outside the tree.
	End string
	// Submodule is set when End is one.
	Submodule bool
}

// source is the state behind a Snapshot during one call. Its paths hold no symlinks.
type source interface {
	files(roots, Selection) ([]File, error)
	// modeAt returns fs.ErrNotExist for an absent path.
	modeAt(path string) (Mode, error)
	idAt(path string) (ID, error)
	// open reads a file, or the target of a symlink.
	open(path string) (content, error)
	// enter returns what the submodule at path holds.
	enter(path string) (source, error)
}

type snapshot struct {
	top  string
	load func() (source, error)
}

func (s snapshot) Files(selection Selection) ([]File, error) {
	roots, err := cleanRoots(selection.Roots)
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	src, err := s.load()
	if err != nil {
		return nil, err
	}
	return src.files(roots, selection)
}

func (s snapshot) Lookup(path string) (File, error) {
	at, err := s.resolveFile(path)
	if err != nil {
		return File{}, err
	}
	id, err := at.source.idAt(at.inner)
	return File{at.path, id, at.mode}, err
}

func (s snapshot) Open(path string) (io.ReadCloser, error) {
	at, err := s.resolveFile(path)
	if err != nil {
		return nil, err
	}
	if stored, ok := at.source.(*trees); ok {
		if file, err := stored.openFiltered(at.inner); file != nil || err != nil {
			return file, err
		}
	}
	file, err := at.source.open(at.inner)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s snapshot) IsDir(path string) (bool, error) {
	at, err := s.resolve(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && at.isFolder(), err
}

func (s snapshot) Route(path string) (route Route) {
	_, err := s.follow(path, func(step place) {
		if route.Submodule {
			return
		}
		route.End, route.Submodule = step.path, step.mode == ModeSubmodule
		if step.mode == ModeSymlink {
			route.Links = append(route.Links, step.path)
		}
	})
	if err != nil && !route.Submodule && (!errors.Is(err, fs.ErrNotExist) || isWithin(route.End, "..")) {
		route.End = ""
	}
	return route
}

// place is where a path leads.
type place struct {
	path   string
	mode   Mode
	source source // a submodule's, when the path lies in one
	inner  string // the path within source
}

func (p place) isFolder() bool { return p.mode == modeFolder || p.mode == ModeSubmodule }

func (p place) child(name string) (_ place, err error) {
	if !p.isFolder() {
		return p, fs.ErrNotExist
	}
	if p.mode == ModeSubmodule {
		p.source, err = p.source.enter(p.inner)
		if err != nil {
			return p, err
		}
		p.inner = ""
	}
	p.path, p.inner = path.Join(p.path, name), path.Join(p.inner, name)
	p.mode, err = p.source.modeAt(p.inner)
	return p, err
}

func (s snapshot) resolveFile(path string) (place, error) {
	at, err := s.resolve(path)
	switch {
	case err != nil:
		return at, err
	case at.isFolder():
		return at, fmt.Errorf("%s is a folder, not a file", path)
	case !at.mode.isRegular():
		return at, fmt.Errorf("%s is not a regular file", path)
	}
	return at, nil
}

const (
	maxSymlinks   = 40
	maxLinkLength = 4096
)

func (s snapshot) resolve(name string) (place, error) { return s.follow(name, func(place) {}) }

// follow tells visit of each step that it tries, and of where it arrives.
func (s snapshot) follow(name string, visit func(place)) (place, error) {
	src, err := s.load()
	if err != nil {
		return place{}, err
	}
	leaves := fmt.Errorf("%s leads outside the working tree %s; keep the file itself inside", name, s.top)
	if isAbsolute(name) {
		return place{}, leaves
	}
	trail := []place{{mode: modeFolder, source: src}}
	for rest, links := name, 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		switch {
		case part == "" || part == ".":
			continue
		case part == ".." && len(trail) == 1, strings.EqualFold(part, ".git"), filepath.Base(part) != part:
			return place{}, leaves
		case part == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		next, err := trail[len(trail)-1].child(part)
		if errors.Is(err, fs.ErrNotExist) {
			visit(place{path: path.Join(trail[len(trail)-1].path, part, rest)})
			return place{}, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		if err != nil {
			return place{}, err
		}
		visit(next)
		if next.mode != ModeSymlink {
			trail = append(trail, next)
			continue
		}
		links++
		if links > maxSymlinks {
			return place{}, fmt.Errorf("%s leads through a loop of symlinks", name)
		}
		target, err := next.linkTarget()
		if err != nil {
			return place{}, err
		}
		if isAbsolute(target) {
			top := filepath.ToSlash(s.top)
			if !isWithin(target, top) {
				return place{}, leaves
			}
			trail, target = trail[:1], target[len(top):]
		}
		rest = target + "/" + rest
	}
	end := trail[len(trail)-1]
	visit(place{path: path.Clean(end.path), mode: end.mode})
	return end, nil
}

func isAbsolute(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

func (p place) linkTarget() (string, error) {
	link, err := p.source.open(p.inner)
	if err != nil {
		return "", err
	}
	defer link.Close()
	target, err := io.ReadAll(io.LimitReader(link, maxLinkLength))
	return string(target), err
}
