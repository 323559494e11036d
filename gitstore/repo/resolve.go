package repo

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const shortestID = 4

// Resolve returns the commit that a revision names.
func (r *Repo) Resolve(rev string) (ID, error) {
	id, err := r.resolve(rev)
	if errors.Is(err, errNoObject) || err == nil && id == "" {
		hint := "check its spelling with: git branch --all"
		if r.Shallow() {
			hint = "this clone is shallow, so fetch more with: git fetch --unshallow"
		}
		return "", fmt.Errorf("unknown revision %q; %s", rev, hint)
	}
	if err != nil {
		return "", fmt.Errorf("revision %q: %w", rev, err)
	}
	return id.hex(), nil
}

func (r *Repo) resolve(rev string) (oid, error) {
	if rev == "" || rev[0] == '-' || rev[0] == '^' {
		return "", nil
	}
	plain := strings.NewReplacer("^{commit}", "^0", "^{}", "^0").Replace(rev)
	because := r.format.foreign
	if strings.ContainsAny(plain, "{:") {
		because = "the revision " + rev
	}
	if because != "" {
		id, err := r.revParse(because, rev)
		if err != nil || id == "" {
			return "", err
		}
		return r.peel(id)
	}
	name, steps := plain, ""
	if i := strings.IndexAny(plain, "~^"); i >= 0 {
		name, steps = plain[:i], plain[i:]
	}
	id, err := r.resolveName(name)
	if err != nil || id == "" {
		return "", err
	}
	id, err = r.peel(id)
	if err != nil {
		return "", err
	}
	return r.ancestor(id, steps)
}

// ancestor follows a series of ~N and ^N. It returns "" where that leads nowhere.
func (r *Repo) ancestor(id oid, steps string) (oid, error) {
	g := r.graph()
	for steps != "" {
		operator, rest := steps[0], strings.TrimLeft(steps[1:], "0123456789")
		n, err := 1, error(nil)
		if digits := steps[1 : len(steps)-len(rest)]; digits != "" {
			n, err = strconv.Atoi(digits)
		}
		if err != nil || operator != '~' && operator != '^' {
			return "", errNoObject
		}
		generations, parent := n, 0
		if operator == '^' {
			generations, parent = min(n, 1), n-1
		}
		for range generations {
			c, err := g.read(id.hex())
			if err != nil || parent >= len(c.Parents) {
				return "", err
			}
			id, _ = r.format.hash.parse(c.Parents[parent]) // a bad one fails at the next read
		}
		steps = rest
	}
	return id, nil
}

func (r *Repo) resolveName(name string) (oid, error) {
	if id, err := r.format.hash.parse(ID(name)); err == nil {
		return id, nil
	}
	if name == "@" {
		name = "HEAD"
	}
	for _, rule := range plumbing.RefRevParseRules {
		full := fmt.Sprintf(rule, name)
		isRootRef := strings.HasSuffix(full, "HEAD") && strings.Trim(full, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
		if isRootRef || strings.HasPrefix(full, "refs/") && plumbing.ReferenceName(full).Validate() == nil {
			if id, err := r.refValue(full); err != nil || id != "" {
				return id, err
			}
		}
	}
	if described := strings.LastIndex(name, "-g"); described > 0 { // as `git describe` prints
		name = name[described+2:]
	}
	return r.resolveShortID(strings.ToLower(name))
}

func (r *Repo) resolveShortID(prefix string) (oid, error) {
	if len(prefix) < shortestID || len(prefix) > 2*int(sha1Kind) || strings.Trim(prefix, "0123456789abcdef") != "" {
		return "", nil
	}
	candidates, err := r.objects.withPrefix(prefix)
	if r.objects.hasLargePack.Load() {
		return r.revParse("a very large pack", prefix+"^{commit}")
	}
	var match oid
	for _, id := range candidates {
		if _, err := r.peel(id); err != nil {
			continue
		}
		if match != "" {
			return "", errors.New("more than one commit starts that way; give more digits")
		}
		match = id
	}
	return match, err
}

// peel follows annotated tags to a commit.
func (r *Repo) peel(id oid) (oid, error) {
	found, err := r.objects.read(id, plumbing.AnyObject)
	switch {
	case err != nil || found.kind == plumbing.CommitObject:
		return id, err
	case found.kind != plumbing.TagObject:
		return "", fmt.Errorf("it names a %s, not a commit", found.kind)
	case r.format.foreign != "":
		id, err = r.revParse(r.format.foreign, string(id.hex())+"^{}")
	default:
		var tag object.Tag
		err = tag.Decode(found.encoded())
		id = oidOf(tag.Target)
	}
	if err != nil {
		return "", err
	}
	return r.peel(id)
}
