package repo

import (
	"maps"
	"slices"
)

// History returns every commit reachable from tip in which one of paths, files
// or folders, differs from at least one parent or, without parents, exists.
// Parents come before their children, and otherwise older commits first.
func (r *Repo) History(tip ID, paths []string) ([]*Commit, error) {
	roots, err := cleanRoots(paths)
	if err != nil {
		return nil, err
	}
	commits, _, err := r.history(tip, func(prefix string, e treeEntry) (take, enter bool) {
		path := prefix + e.bareName()
		return roots.cover(path), e.mode == modeFolder && roots.reach(path)
	})
	return commits, err
}

// FolderHistory is History for the folders of one name, at any depth, and also
// lists every path that one has had. It reads each distinct tree of the history.
func (r *Repo) FolderHistory(tip ID, name string) (commits []*Commit, folders []string, err error) {
	commits, folders, err = r.folderHistoryFromGit(tip, name)
	if err != nil { // git is absent, or will not work in this repository
		return r.history(tip, foldersNamed(name))
	}
	return commits, folders, nil
}

// FolderAt is a folder as one commit holds it.
type FolderAt struct {
	Path   string
	Commit ID
}

// FoldersSince lists each version of every folder of one name in the commits
// that tip reaches and none of except does, oldest first.
func (r *Repo) FoldersSince(tip ID, except []ID, name string) (versions []FolderAt, err error) {
	commits, err := r.graph().since(tip, except)
	if err != nil {
		return nil, err
	}
	search := r.newTreeSearch(foldersNamed(name))
	seen := map[treeEntry]bool{}
	isChanged, _, errGit := r.folderChanges(commits, name)
	passed := map[ID]bool{}
	for _, c := range slices.Backward(commits) {
		passed[c.ID] = true
		if errGit == nil && !isChanged[c.ID] && (len(c.Parents) == 0 || passed[c.Parents[0]]) {
			continue // it holds nothing new
		}
		folders, err := search.in("", c.tree)
		if err != nil {
			return nil, err
		}
		for _, folder := range folders {
			if !seen[folder] {
				seen[folder] = true
				versions = append(versions, FolderAt{folder.name, c.ID})
			}
		}
	}
	return versions, nil
}

// picker says whether an entry of the folder prefix is wanted whole and, if not, whether to look inside it.
type picker func(prefix string, e treeEntry) (take, enter bool)

func foldersNamed(name string) picker {
	return func(_ string, e treeEntry) (take, enter bool) {
		return e.name == name+"/", e.mode == modeFolder
	}
}

// history returns the commits that changed what pick takes, and every path that it took.
func (r *Repo) history(tip ID, pick picker) (changed []*Commit, paths []string, err error) {
	var commits []*commitNode
	search, found := r.newTreeSearch(pick), map[ID][]treeEntry{}
	for c, err := range r.graph().walk(tip) {
		if err == nil {
			found[c.ID], err = search.in("", c.tree)
		}
		if err != nil {
			return nil, nil, err
		}
		commits = append(commits, c)
	}
	taken := map[string]bool{}
	for _, c := range parentsFirst(commits) {
		differs := func(parent ID) bool { return !slices.Equal(found[c.ID], found[parent]) }
		if slices.ContainsFunc(c.Parents, differs) || len(c.Parents) == 0 && len(found[c.ID]) > 0 {
			changed = append(changed, c.Commit)
			for _, e := range found[c.ID] {
				taken[e.name] = true
			}
		}
	}
	return changed, slices.Sorted(maps.Keys(taken)), nil
}

// parentsFirst orders a whole history with parents before children, and otherwise the oldest first.
func parentsFirst(commits []*commitNode) (ordered []*commitNode) {
	var ready commitQueue
	children, waiting := map[ID][]*commitNode{}, map[*commitNode]int{}
	for _, c := range slices.Backward(commits) {
		waiting[c] = len(c.Parents)
		if len(c.Parents) == 0 {
			ready.push(c, -c.date)
		}
		for _, parent := range c.Parents {
			children[parent] = append(children[parent], c)
		}
	}
	for len(ready) > 0 {
		c := ready.pop()
		ordered = append(ordered, c)
		for _, child := range children[c.ID] {
			waiting[child]--
			if waiting[child] == 0 {
				ready.push(child, -child.date)
			}
		}
	}
	return ordered
}

// treeSearch reads a folder's version only the first time that it meets it.
type treeSearch struct {
	repo  *Repo
	pick  picker
	known map[folderVersion][]treeEntry
}

type folderVersion struct {
	prefix string
	tree   ID
}

// rememberedTrees bounds a search's memory in a long history.
const rememberedTrees = 1 << 18

func (r *Repo) newTreeSearch(pick picker) treeSearch {
	return treeSearch{r, pick, map[folderVersion][]treeEntry{}}
}

func (s treeSearch) in(prefix string, tree ID) ([]treeEntry, error) {
	version := folderVersion{prefix, tree}
	found, ok := s.known[version]
	if ok {
		return found, nil
	}
	entries, err := s.repo.tree(tree)
	for _, e := range entries {
		take, enter := s.pick(prefix, e)
		if take {
			found = append(found, treeEntry{prefix + e.bareName(), e.id, e.mode})
		} else if enter && err == nil {
			var inner []treeEntry
			inner, err = s.in(prefix+e.name, e.id)
			found = append(found, inner...)
		}
	}
	if len(s.known) == rememberedTrees {
		clear(s.known)
	}
	s.known[version] = found
	return found, err
}
