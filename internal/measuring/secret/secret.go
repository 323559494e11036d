// Package secret takes values from the environment and keeps them out of
// everything that is stored or shown.
package secret

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/digline/digline-go/internal/measuring/llm"
)

// shortest is the length below which a value hides nothing, while removing it
// would shred ordinary text.
const shortest = 4

// placeholders are what people give a local server that wants no key. They are
// ordinary words, which answers must keep.
var placeholders = []string{"ollama", "EMPTY", "lm-studio", "none", "dummy", "test"}

// Set holds secret values. Its zero value is empty, and it is safe for concurrent use.
type Set struct {
	// AllowUnset leaves a ${NAME} without a value as it is. It is set before the first use.
	AllowUnset bool

	mu        sync.RWMutex
	values    []string
	spellings []*regexp.Regexp
}

// FromEnvironment returns a Set that holds the providers' keys.
func FromEnvironment() *Set {
	s := &Set{}
	for _, name := range llm.KeyVariables() {
		if key := os.Getenv(name); !slices.Contains(placeholders, key) {
			s.Add(key)
		}
	}
	return s
}

// Add makes a value secret, with the parts of it that a server would echo on
// their own: the token of "Bearer token", and a URL's host, password and query values.
func (s *Set) Add(value string) {
	value = strings.TrimSpace(value)
	s.add(value)
	if scheme, token, _ := strings.Cut(value, " "); slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		s.add(token)
	}
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		s.add(address.Host)
		password, _ := address.User.Password()
		s.add(password)
		for _, values := range address.Query() {
			s.add(values[0])
		}
	}
}

func (s *Set) add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) >= shortest && !slices.Contains(s.values, value) {
		s.values = append(s.values, value)
		s.spellings = append(s.spellings, spellings(value))
	}
}

// Expand replaces each ${NAME} with that variable's value, which becomes
// secret. A variable that is unset or empty is an error.
func (s *Set) Expand(text string) (string, error) {
	return s.expand(text, func(value string) string { return value })
}

// ExpandURL is Expand, except that a value in the query is escaped.
func (s *Set) ExpandURL(text string) (string, error) {
	path, query, hasQuery := strings.Cut(text, "?")
	path, err := s.Expand(path)
	if err != nil || !hasQuery {
		return path, err
	}
	query, err = s.expand(query, url.QueryEscape)
	return path + "?" + query, err
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`) })

func (s *Set) expand(text string, escape func(string) string) (expanded string, err error) {
	expanded = reference().ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" && s.AllowUnset {
			return match
		}
		if value == "" && err == nil {
			err = fmt.Errorf("the environment variable %s is not set: type export %[1]s=VALUE", name)
		}
		s.Add(value)
		return escape(value)
	})
	return expanded, err
}
