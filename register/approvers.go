package register

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// Approvers is who may approve, from a file in ssh's allowed_signers format.
type Approvers struct{ signers []allowedSigner }

type allowedSigner struct {
	principals string
	key        ssh.PublicKey
	authority  bool
	// namespaces is a pattern list.
	namespaces    string
	after, before time.Time
}

// ApproversDigest identifies a list of approvers whatever its line endings.
func ApproversDigest(data []byte) string {
	sum := sha256.New()
	for _, line := range Lines(data) {
		sum.Write(line)
		sum.Write([]byte("\n"))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// ParseApprovers reads a list. With an error, which names the first bad line,
// it still gives the lines that it could read: a bad line admits nobody.
func ParseApprovers(file string, data []byte) (*Approvers, error) {
	list := &Approvers{}
	var first error
	for number, line := range Lines(data) {
		if line[0] == '#' {
			continue
		}
		if signer, err := parseSigner(line); err == nil {
			list.signers = append(list.signers, signer)
		} else if first == nil {
			first = fmt.Errorf("%s:%d: %w", file, number, err)
		}
	}
	return list, first
}

// Names lists the principals of each line.
func (a *Approvers) Names() []string {
	names := make([]string, len(a.signers))
	for i, signer := range a.signers {
		names[i] = signer.principals
	}
	return names
}

func parseSigner(line []byte) (allowedSigner, error) {
	end := bytes.IndexAny(line, " \t")
	if line[0] == '"' {
		end = bytes.IndexByte(line[1:], '"') + 2
	}
	key, _, options, _, err := ssh.ParseAuthorizedKey(line[max(end, 0):])
	if err != nil || end < 0 {
		return allowedSigner{}, errors.New("expected a name and then a public key, " +
			"as in `maintainer@example.com ssh-ed25519 AAAA…`")
	}
	signer := allowedSigner{principals: strings.Trim(string(line[:end]), `"`), key: key, namespaces: "*"}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		value = strings.Trim(value, `"`)
		switch strings.ToLower(name) {
		case "cert-authority":
			signer.authority = true
		case "namespaces":
			signer.namespaces = value
		case "valid-after":
			signer.after, err = parseBound(value)
		case "valid-before":
			signer.before, err = parseBound(value)
		default:
			err = fmt.Errorf("the option %q is unknown", name)
		}
		if err != nil {
			return signer, err
		}
	}
	return signer, nil
}

// parseBound reads YYYYMMDD[HHMM[SS]][Z]. Unlike ssh it takes every time as
// UTC, so that an approval does not depend on where it is checked.
func parseBound(text string) (time.Time, error) {
	const layout = "20060102150405"
	digits := strings.TrimRight(text, "Zz")
	if n := len(digits); n == 8 || n == 12 || n == 14 {
		if bound, err := time.Parse(layout[:n], digits); err == nil {
			return bound, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time like 20270131 or 202701311200Z", text)
}

// admits gives the name under which key may sign at that time, or why it may
// not. Both are empty when the line is about another key.
func (s *allowedSigner) admits(key ssh.PublicKey, at time.Time) (name, refusal string) {
	name = s.principals
	if certificate, ok := key.(*ssh.Certificate); ok && s.authority && sameKey(certificate.SignatureKey, s.key) {
		name = s.certified(certificate, at)
		if name == "" {
			return "", "its certificate is not valid for any of " + s.principals
		}
	} else if s.authority || !sameKey(key, s.key) {
		return "", ""
	}
	switch {
	case !matchesList(s.namespaces, Namespace):
		return "", "its namespaces option does not include " + Namespace
	case at.Before(s.after) || !s.before.IsZero() && at.After(s.before):
		return "", "it is not valid at that time"
	}
	return name, ""
}

func (s *allowedSigner) certified(certificate *ssh.Certificate, at time.Time) string {
	checker := ssh.CertChecker{Clock: func() time.Time { return at }}
	for _, principal := range certificate.ValidPrincipals {
		admitted := certificate.CertType == ssh.UserCert && matchesList(s.principals, principal)
		if admitted && checker.CheckCert(principal, certificate) == nil {
			return principal
		}
	}
	return ""
}

// matchesList applies an ssh pattern list: commas, "*", "?" and a leading "!".
func matchesList(list, text string) bool {
	matched := false
	for pattern := range strings.SplitSeq(strings.ToValidUTF8(list, "\ufffd"), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		if ok, _ := regexp.MatchString("^"+expression+"$", text); ok && negated {
			return false
		} else if ok {
			matched = true
		}
	}
	return matched
}
