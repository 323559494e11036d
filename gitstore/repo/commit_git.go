package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// commitWithGit lets git work on a copy of the index, which replaces the real
// one, still locked, only when the commit has been made.
func (p *commitPlan) commitWithGit(ctx context.Context, because string) (ID, error) {
	r := p.repo
	scratch, pathspecs := scratchName(r.indexPath), scratchName(r.indexPath)
	defer os.Remove(scratch)
	defer os.Remove(pathspecs)
	if err := copyIndex(r.indexPath, scratch); err != nil {
		return "", err
	}
	var literal, toAdd strings.Builder
	for _, path := range p.paths() {
		literal.WriteString(":(literal)" + path + "\x00")
	}
	for _, f := range p.found {
		if f.entry == nil {
			toAdd.WriteString(f.path + "\x00")
		}
	}
	if err := os.WriteFile(pathspecs, []byte(literal.String()), 0o600); err != nil {
		return "", err
	}
	env := slices.Concat(p.author.variables("AUTHOR"), p.committer.variables("COMMITTER"))
	env = append(env, "GIT_INDEX_FILE="+scratch, "GIT_LITERAL_PATHSPECS=0")
	if toAdd.Len() > 0 {
		add := []string{"update-index", "--add", "--replace", "-z", "--stdin"}
		if _, err := r.git(ctx, gitCall{because: because, args: add, env: env, stdin: toAdd.String()}); err != nil {
			return "", err
		}
	}
	_, err := r.git(ctx, gitCall{
		because: because,
		args: []string{
			"commit", "--quiet", "--only", "--cleanup=whitespace", "--file=-",
			"--pathspec-file-nul", "--pathspec-from-file=" + pathspecs,
		},
		env:    env,
		stdin:  p.Message,
		stderr: p.Stderr,
	})
	head, headErr := r.Head()
	if headErr != nil {
		return "", headErr
	}
	if err != nil && !p.isCommitted(head) {
		return "", p.explain(ctx, err, head)
	}
	return head, os.Rename(scratch, r.indexPath)
}

// copyIndex keeps the file's time, by which git knows the entries not to trust.
func copyIndex(from, to string) error {
	data, info, err := readWithInfo(from)
	if isAbsent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o666), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// isCommitted reports whether git made the commit before it failed, as when a
// post-commit hook is interrupted.
func (p *commitPlan) isCommitted(head ID) bool {
	files, err := p.repo.At(head).Files(Selection{Roots: p.Paths})
	return err == nil && slices.Equal(files, p.files)
}

func (p *commitPlan) explain(ctx context.Context, err error, head ID) error {
	const refused, fatal = 1, 128
	message := firstLine(under(p.repo.gitDir, "COMMIT_EDITMSG"))
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exitedWith(err, fatal) && (head != p.head || strings.Contains(err.Error(), ".lock'")):
		return fmt.Errorf("%w: %w", errBusy, err)
	case strings.Contains(err.Error(), "empty commit message") && message != "":
		return fmt.Errorf("%w: %w", errBusy, err) // another `git commit` was rewriting COMMIT_EDITMSG
	case exitedWith(err, refused) && p.Stderr != nil: // the hook has had its say
		return errors.New("a git hook refused the commit")
	}
	return err
}
