// Package approve writes what people approve: baselines and register lines.
package approve

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/approving/verify"
	"github.com/digline/digline-go/internal/plumbing/version"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

// Writer is where a suite's decisions are written. It needs no suite file.
type Writer struct {
	Store *gitstore.Store
	// Repo is nil outside git.
	Repo *repo.Repo
}

// Recorded is a decision that was written to a register.
type Recorded struct {
	verify.Approval
	Written
}

// parents lists the commits that the next commit will follow.
func (d Writer) parents() ([]repo.ID, error) {
	head, err := d.Repo.Head()
	if err != nil {
		return nil, err
	}
	merged, err := d.Repo.MergeHeads()
	return append([]repo.ID{head}, merged...), err
}

// committedFile gives nil for a file that the commit does not hold.
func (d Writer) committedFile(commit repo.ID, file string) ([]byte, error) {
	return repo.ReadIfPresent(d.Repo.At(commit), file, record.MaxDocumentBytes)
}

// approvers gives the list that the next commit will be judged by or, when no
// commit holds one, the list in the working tree. It is nil when there is none.
func (d Writer) approvers() (*register.Approvers, error) {
	if d.Repo == nil {
		return nil, nil
	}
	file := d.Store.Approvers()
	working, err := d.Store.ReadFile(file)
	if err != nil {
		return nil, err
	}
	parents, err := d.parents()
	if err != nil {
		return nil, err
	}
	governing := working
	for _, parent := range slices.Backward(parents) {
		data, err := d.committedFile(parent, file)
		if err != nil {
			return nil, err
		}
		if verify.InForce(file, data) == nil {
			continue
		}
		if governing = data; register.ApproversDigest(data) == register.ApproversDigest(working) {
			break
		}
	}
	if list := verify.InForce(file, governing); list != nil {
		return list, nil
	}
	_, err = register.ParseApprovers(file, working)
	return nil, err
}

func (d Writer) signer() (*register.Signer, error) {
	const advice = "type `git config user.signingkey ~/.ssh/id_ed25519.pub`"
	setting, err := d.Repo.ConfigPath("user.signingkey")
	if err != nil {
		return nil, err
	}
	if setting == "" {
		return nil, fmt.Errorf("%s is in force, so this needs an ssh signature, and git has no signing key: %s", d.Store.Approvers(), advice)
	}
	if _, literal := register.LiteralKey(setting); !literal && !filepath.IsAbs(setting) {
		setting = filepath.Join(d.Repo.Top(), setting)
	}
	signer, err := register.NewSigner(setting)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("git's user.signingkey is not an ssh key (%w): %s", err, advice)
	} else if err != nil {
		return nil, fmt.Errorf("cannot sign with git's user.signingkey: %w", err)
	}
	return signer, nil
}

// append appends a line to a book, signed if approvers are in force, and
// refuses a signature that would not count.
func (d Writer) append(book *register.Book, line register.Entry, approvers *register.Approvers) (verify.Approval, error) {
	var signer *register.Signer
	if approvers != nil {
		var err error
		if signer, err = d.signer(); err != nil {
			return verify.Approval{}, err
		}
		defer signer.Close()
		// A key is valid at the time of its line, which an export must not choose.
		line.RecordedAt = ""
	}
	line.RecordedAt, line.DiglineVersion = cmp.Or(line.RecordedAt, record.FormatTime(time.Now())), version.String()
	added, err := book.Append(line, signer)
	if err != nil {
		return verify.Approval{}, err
	}
	standing := approvers.Verify(added)
	if !standing.Counts() {
		return verify.Approval{}, fmt.Errorf("you are not an approver: the key %s may not sign for the committed %s (%s); ask an approver to do this",
			standing.Key, d.Store.Approvers(), standing.Cause)
	}
	return verify.Approval{Line: added, Signature: standing}, nil
}

// write stores a line of the suite's register and the edits that it approves,
// all or nothing. The caller holds the lock.
func (d Writer) write(line register.Entry, edits ...gitstore.Edit) (verify.Approval, error) {
	book, err := register.Read(d.Store, d.Store.Register())
	if err != nil {
		return verify.Approval{}, err
	}
	approvers, err := d.approvers()
	if err != nil {
		return verify.Approval{}, err
	}
	if line.Transition != nil && approvers != nil {
		if line.Withdraws, err = d.vanished(d.Store.Register(), book); err != nil {
			return verify.Approval{}, err
		}
	}
	line.Tenant, line.Suite = d.Store.Tenant, d.Store.Suite
	approval, err := d.append(book, line, approvers)
	if err != nil {
		return verify.Approval{}, err
	}
	attributes, err := d.Store.AttributeEdits()
	if err != nil {
		return verify.Approval{}, err
	}
	return approval, d.Store.Apply(slices.Concat(attributes, []gitstore.Edit{book.Edit()}, edits)...)
}

// vanished lists the transitions that history once held and that book neither
// holds nor withdraws. The next signed line withdraws them.
func (d Writer) vanished(file string, book *register.Book) ([]string, error) {
	settled := verify.Spent(book.Entries)
	commits, err := d.history(file)
	if err != nil {
		return nil, err
	}
	var ids []string
	read := map[string]bool{}
	for _, commit := range commits {
		data, err := d.committedFile(commit.ID, file)
		if err != nil {
			return nil, err
		}
		for _, text := range register.Lines(data) {
			if read[string(text)] {
				continue
			}
			read[string(text)] = true
			if entry, err := register.ParseLine(text); err == nil && entry.Transition != nil && !settled[entry.ID()] {
				settled[entry.ID()], ids = true, append(ids, entry.ID())
			}
		}
	}
	return ids, nil
}

// history lists the commits up to HEAD that changed file, oldest first.
func (d Writer) history(file string) ([]*repo.Commit, error) {
	head, err := d.Repo.Head()
	if err != nil {
		return nil, err
	}
	return d.Repo.History(head, []string{file})
}
