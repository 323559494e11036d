package repo

import (
	"context"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// askHistory runs git on the history as it was committed.
func (r *Repo) askHistory(stdin string, args ...string) (string, error) {
	env := []string{"GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=" + os.DevNull, "GIT_LITERAL_PATHSPECS=0"}
	return r.git(context.Background(), gitCall{args: args, env: env, stdin: stdin})
}

// folderHistoryFromGit is FolderHistory, several times as fast as go-git reads every tree.
func (r *Repo) folderHistoryFromGit(tip ID, name string) (changed []*Commit, folders []string, err error) {
	log, err := r.askHistory("", "rev-list", "--timestamp", "--parents", "--end-of-options", string(tip), "--")
	if err != nil {
		return nil, nil, err
	}
	var commits []*commitNode
	for line := range strings.Lines(log) {
		fields := strings.Fields(line)
		c := &commitNode{Commit: &Commit{ID: ID(fields[1])}}
		c.date, _ = strconv.ParseInt(fields[0], 10, 64) // it only orders unrelated commits
		for _, parent := range fields[2:] {
			c.Parents = append(c.Parents, ID(parent))
		}
		commits = append(commits, c)
	}
	isChanged, folders, err := r.folderChanges(commits, name)
	for _, c := range parentsFirst(commits) {
		if isChanged[c.ID] && err == nil {
			c.Commit, err = r.ReadCommit(c.ID)
			changed = append(changed, c.Commit)
		}
	}
	return changed, folders, err
}

// folderChanges asks git which of the commits changed a folder of one name, and where those folders are.
func (r *Repo) folderChanges(commits []*commitNode, name string) (_ map[ID]bool, folders []string, err error) {
	diffs := make([]string, runtime.GOMAXPROCS(0))
	err = onEveryCore(len(diffs), func(i int) (err error) {
		var ids strings.Builder
		for _, c := range commits[i*len(commits)/len(diffs) : (i+1)*len(commits)/len(diffs)] {
			ids.WriteString(string(c.ID) + "\n")
		}
		diffs[i], err = r.askHistory(ids.String(), "diff-tree", "--stdin", "-m", "-r", "--root", "--name-only", "-z",
			"--ignore-submodules=none", "--", ":(glob)**/"+name+"/**")
		return err
	})
	isChanged, found := map[ID]bool{}, map[string]bool{}
	for item := range strings.SplitSeq(strings.Join(diffs, ""), "\x00") { // a commit, then its files
		if above, _, isFile := strings.Cut("/"+item, "/"+name+"/"); isFile {
			found[(above + "/" + name)[1:]] = true
		} else {
			isChanged[ID(item)] = true
		}
	}
	return isChanged, slices.Sorted(maps.Keys(found)), err
}
