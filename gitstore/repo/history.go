package repo

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/digline/digline-go/internal/plumbing/parallel"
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
		path := prefix + e.name
		return roots.cover(path), e.mode == modeFolder && roots.reach(path)
	})
	return commits, err
}

// FolderHistory is History for the folders of one name, at any depth, and also
// lists every path that one has had. It reads each distinct tree of the history.
func (r *Repo) FolderHistory(tip ID, name string) (commits []*Commit, folders []string, err error) {
	return r.history(tip, foldersNamed(name))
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
	if err := search.inCommits(commits); err != nil {
		return nil, err
	}
	seen := map[treeEntry]bool{}
	for _, c := range slices.Backward(commits) {
		for _, folder := range c.found {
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
		return e.mode == modeFolder && e.name == name, e.mode == modeFolder
	}
}

// history returns the commits that changed what pick takes, and every path that it took.
func (r *Repo) history(tip ID, pick picker) (changed []*Commit, paths []string, err error) {
	commits, err := r.searchHistory(tip, pick)
	if err != nil {
		return nil, nil, err
	}
	found, taken := map[ID][]treeEntry{}, map[string]bool{}
	for _, c := range parentsFirst(commits) {
		found[c.ID] = c.found
		differs := func(parent ID) bool { return !slices.Equal(c.found, found[parent]) }
		if slices.ContainsFunc(c.Parents, differs) || len(c.Parents) == 0 && len(c.found) > 0 {
			changed = append(changed, c.Commit)
			for _, e := range c.found {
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

// historyBatch is how many neighbouring commits one worker takes: they share most of their trees.
const historyBatch = 512

// searchHistory walks the commits while workers search their trees.
func (r *Repo) searchHistory(tip ID, pick picker) (commits []*commitNode, err error) {
	idle := make(chan treeSearch, runtime.GOMAXPROCS(0))
	for range cap(idle) {
		idle <- r.newTreeSearch(pick)
	}
	group, _ := parallel.WithContext(context.Background())
	start := func(batch []*commitNode) {
		group.Go(func() error {
			search := <-idle
			defer func() { idle <- search }()
			return search.inCommits(batch)
		})
	}
	for c, err := range r.graph().walk(tip) {
		if err != nil {
			return nil, cmp.Or(err, group.Wait())
		}
		commits = append(commits, c)
		if len(commits)%historyBatch == 0 {
			start(commits[len(commits)-historyBatch:])
		}
	}
	start(commits[len(commits)-len(commits)%historyBatch:])
	return commits, group.Wait()
}

// treeSearch reads a folder's version only the first time that it meets it.
type treeSearch struct {
	repo  *Repo
	pick  picker
	known map[folderVersion][]treeEntry
}

type folderVersion struct {
	prefix string
	tree   [sha256Kind]byte
}

// rememberedTrees bounds a search's memory in a long history.
const rememberedTrees = 1 << 18

func (r *Repo) newTreeSearch(pick picker) treeSearch {
	return treeSearch{r, pick, map[folderVersion][]treeEntry{}}
}

func (s treeSearch) inCommits(commits []*commitNode) (err error) {
	for i := 0; i < len(commits) && err == nil; i++ {
		commits[i].found, err = s.in("", commits[i].tree)
	}
	return err
}

func (s treeSearch) in(prefix string, tree oid) ([]treeEntry, error) {
	version := folderVersion{prefix: prefix}
	copy(version.tree[:], tree)
	found, ok := s.known[version]
	if ok {
		return found, nil
	}
	raw, err := s.repo.rawTree(tree)
	if err != nil {
		return nil, err
	}
	entries, err := scanTree(make([]treeEntry, 0, 64), raw.data, s.repo.format.hash)
	for _, e := range entries {
		take, enter := s.pick(prefix, e)
		if take {
			found = append(found, treeEntry{prefix + e.name, e.id, e.mode})
		} else if enter && err == nil {
			var inner []treeEntry
			inner, err = s.in(prefix+e.name+"/", e.id)
			found = append(found, inner...)
		}
	}
	if len(s.known) == rememberedTrees {
		clear(s.known)
	}
	s.known[version] = found
	return found, err
}
