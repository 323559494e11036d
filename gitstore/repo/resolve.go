package repo

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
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
	return id, nil
}

// plainRevision is a name and a series of ~N and ^N. Git resolves any other.
var plainRevision = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^~^{:]+)([~^]\d*)*$`) })

// resolve returns "" for a revision that leads nowhere.
func (r *Repo) resolve(rev string) (id ID, err error) {
	if rev == "" || rev[0] == '-' || rev[0] == '^' {
		return "", nil
	}
	plain := strings.NewReplacer("^{commit}", "^0", "^{}", "^0").Replace(rev)
	steps := ""
	if match := plainRevision().FindStringSubmatch(plain); match != nil && r.format.foreign == "" {
		id, err = r.resolveName(match[1])
		steps = plain[len(match[1]):]
	} else {
		id, err = r.revParse(cmp.Or(r.format.foreign, "the revision "+rev), rev)
	}
	if err != nil || id == "" {
		return "", err
	}
	g := r.graph()
	c, err := g.read(id)
	for err == nil && steps != "" {
		rest := strings.TrimLeft(steps[1:], "0123456789")
		n, _ := strconv.Atoi(cmp.Or(steps[1:len(steps)-len(rest)], "1")) // too many digits give the largest int
		generations, parent := n, 0
		if steps[0] == '^' {
			generations, parent = min(n, 1), n-1
		}
		for steps = rest; err == nil && generations > 0; generations-- {
			if parent >= len(c.Parents) {
				return "", nil
			}
			c, err = g.read(c.Parents[parent])
		}
	}
	if err != nil {
		return "", err
	}
	return c.ID, nil
}

func (r *Repo) resolveName(name string) (ID, error) {
	if id, err := r.format.hash.parse(name); err == nil {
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

func (r *Repo) resolveShortID(prefix string) (match ID, err error) {
	if len(prefix) < shortestID || strings.Trim(prefix, "0123456789abcdef") != "" {
		return "", nil
	}
	wholeBytes, _ := hex.DecodeString(prefix) // it leaves out an odd last digit
	candidates, err := r.objects.withPrefix(wholeBytes)
	if err != nil {
		return r.revParse("a pack that go-git cannot read", prefix+"^{commit}")
	}
	for _, id := range candidates {
		if _, err := r.ReadCommit(id); err != nil || !strings.HasPrefix(string(id), prefix) {
			continue
		}
		if match != "" {
			return "", errors.New("more than one commit starts that way; give more digits")
		}
		match = id
	}
	return match, nil
}
