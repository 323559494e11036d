package approve

import (
	"context"
	"fmt"
	"slices"

	"github.com/digline/digline-go/internal/approving/gitcommit"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/register"
)

// ChangeApprovers signs the change that was made to the store's approvers,
// whether or not it is committed yet. The first list needs no signature, but
// is signed too, which proves that someone on it can.
func (w Writer) ChangeApprovers(ctx context.Context, how gitcommit.Options) (*Decision, error) {
	if w.Repo == nil {
		return nil, errNeedsGit
	}
	return w.decide(ctx, how, func(decision *Decision) (work gitcommit.Work, err error) {
		file, bookFile := w.Store.Approvers(), register.ApproversBook(w.Store.Root)
		text, err := w.Store.ReadFile(file)
		if err != nil {
			return work, err
		}
		list, err := register.ParseApprovers(file, text)
		if err != nil {
			return work, err
		}
		book, err := register.Read(w.Store, bookFile)
		if err != nil {
			return work, err
		}
		decision.Approval, err = w.appendList(book, text)
		if err != nil {
			return work, err
		}
		decision.Sentence = verify.ListSentence(list)
		if err := w.Store.Apply(book.Edit()); err != nil {
			return work, err
		}
		changed, err := gitcommit.Uncommitted(w.Repo, []string{file})
		return gitcommit.Work{Subject: "verify.Change who may approve baselines", Files: append(changed, bookFile)}, err
	})
}

// appendList appends a line for each list that text replaces: a merge has two.
func (w Writer) appendList(book *register.Book, text []byte) (last verify.Approval, err error) {
	file := w.Store.Approvers()
	before, err := w.predecessors(file)
	if err != nil {
		return last, err
	}
	withdraws, err := w.vanished(register.ApproversBook(w.Store.Root), book)
	if err != nil {
		return last, err
	}
	for _, commit := range before {
		old, err := w.committedFile(commit, file)
		if err != nil {
			return last, err
		}
		change := register.Transition{From: verify.ListDigest(old), To: verify.ListDigest(text)}
		signers := verify.InForce(file, old)
		if signers == nil {
			signers = verify.InForce(file, text)
		}
		recent := book.Entries[max(0, len(book.Entries)-len(before)):]
		signed := slices.ContainsFunc(recent, func(line *register.Entry) bool {
			return line.Transition != nil && *line.Transition == change && signers.Verify(line).Counts()
		})
		if signed || signers == nil || change.From == change.To {
			continue
		}
		line := register.Entry{
			Act: register.ApproversChange, Disposition: register.Accepted,
			Transition: &change, Approvers: string(text), Withdraws: withdraws,
		}
		last, err = w.append(book, line, signers)
		if err != nil {
			return last, err
		}
	}
	if last.Line == nil {
		return last, fmt.Errorf("%s has no change that waits for a signature: "+
			"edit it first, one `NAME PUBLIC-KEY` a line", file)
	}
	return last, nil
}
