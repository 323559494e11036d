package evidence

import (
	"cmp"
	"strings"
)

// Place says where the units are kept. Outside git it has only a Folder.
type Place struct {
	// Folder and Repository are absolute paths.
	Folder     string `json:"folder"`
	Repository string `json:"repository,omitzero"`
	// Branch is empty when HEAD is detached.
	Branch string `json:"branch,omitzero"`
	// Remote is the address of the branch's remote, or of origin, without credentials.
	Remote string `json:"remote,omitzero"`
}

// Place reads where the archive is.
func (a *Archive) Place() (place Place, err error) {
	place.Folder = a.onDisk(".")
	if a.repo == nil {
		return place, nil
	}
	place.Repository = a.top
	place.Branch, err = a.repo.Branch()
	if err != nil {
		return place, err
	}
	name, _, err := a.repo.Config("branch." + place.Branch + ".remote")
	if err != nil {
		return place, err
	}
	address, _, err := a.repo.Config("remote." + cmp.Or(name, "origin") + ".url")
	place.Remote = withoutCredentials(address)
	return place, err
}

// withoutCredentials works on the text, since git takes addresses that are not
// URLs. The user's name goes too, as it is often a token.
func withoutCredentials(address string) string {
	scheme, rest, isURL := strings.Cut(address, "://")
	if !isURL && !strings.Contains(address, ":") { // a local path
		return address
	}
	scheme += "://"
	if !isURL {
		scheme, rest = "", address
	}
	// An @ after the first ? may end a password or lie in a token, so neither side is safe.
	at, query := strings.LastIndex(rest, "@"), strings.IndexAny(rest+"?", "?#")
	return scheme + rest[min(at+1, query):query]
}
