package disk

import (
	"errors"
	"slices"
	"syscall"
)

type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// Fault marks the failure of a write, so that it is not taken for a refusal. Nil stays nil.
func Fault(err error) error {
	if err == nil {
		return nil
	}
	return fault{err}
}

// machineFaults are never the user's doing, whichever step meets them.
var machineFaults = []error{
	syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EIO, syscall.EROFS, syscall.EMFILE, syscall.ENOMEM,
}

// IsFault reports whether a write or the machine failed.
func IsFault(err error) bool {
	_, marked := errors.AsType[fault](err)
	return marked || slices.ContainsFunc(machineFaults, func(known error) bool { return errors.Is(err, known) })
}
