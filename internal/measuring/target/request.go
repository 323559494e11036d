package target

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// request is what an HTTP target is sent for one case.
type request struct {
	method, address string
	header          http.Header
	body            []byte
}

func (r *request) build(ctx context.Context) (*http.Request, error) {
	built, err := http.NewRequestWithContext(ctx, r.method, r.address, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	built.Header = r.header
	built.Host = cmp.Or(r.header.Get("Host"), built.Host)
	return built, nil
}

// requestFor fills the request. The environment's values are in it already, so a case can name none.
func (e *endpoint) requestFor(c *check.Case) (r *request, err error) {
	r = &request{method: cmp.Or(e.spec.Method, http.MethodPost), header: e.header.Clone()}
	for name, values := range r.header {
		values[0], err = suite.FillReferences(values[0], c, unescaped)
		if err != nil {
			return nil, err
		}
		if hasControl(values[0]) {
			return nil, fmt.Errorf("the case puts a line break or another control character in the header %s", name)
		}
	}
	r.address, err = fillURL(*e.address, c)
	if err != nil {
		return nil, err
	}
	r.body, err = e.bodyFor(c)
	return r, err
}

func (e *endpoint) bodyFor(c *check.Case) ([]byte, error) {
	if e.spec.Body == nil {
		return nil, nil
	}
	filled, err := fill(e.spec.Body, c)
	return record.Style{Spaced: true, ASCII: true}.Append(nil, filled), err
}

// inputOf is what a judge is shown as the input. It holds no address, which may have a key, and no image.
func (e *endpoint) inputOf(c *check.Case, sent *request) string {
	if sent.body == nil || suite.HasReference(e.spec.URL) {
		return record.Compact(c.Vars)
	}
	if len(c.Files) == 0 {
		return string(sent.body)
	}
	withPaths, _ := e.bodyFor(c)
	return string(withPaths)
}

func unescaped(text string) string { return text }

func hasControl(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

// fillURL fills the path and the query. A case has no say in the host, which gets the keys.
func fillURL(address url.URL, c *check.Case) (string, error) {
	if suite.HasReference(address.RawQuery) {
		query, err := suite.FillReferences(address.RawQuery, c, url.QueryEscape)
		if err != nil {
			return "", err
		}
		address.RawQuery = query
	}
	// RawPath is the path as it was written, whenever that has braces.
	if !suite.HasReference(address.RawPath) {
		return address.String(), nil
	}
	segments := strings.Split(address.RawPath, "/")
	for i, segment := range segments {
		plain, _ := url.PathUnescape(segment)
		filled, err := suite.FillReferences(plain, c, unescaped)
		if err != nil {
			return "", err
		}
		if filled != plain && (filled == "" || filled == "." || filled == "..") {
			return "", errors.New(`the case puts "", "." or ".." in the url's path, ` +
				`which would lead to another address`)
		}
		segments[i] = url.PathEscape(filled)
	}
	address.RawPath = strings.Join(segments, "/")
	address.Path, _ = url.PathUnescape(address.RawPath)
	return address.String(), nil
}

// fill copies a body, putting the case's values in the place of references.
func fill(value any, c *check.Case) (_ any, err error) {
	switch v := value.(type) {
	case suite.Reference:
		return v.Value(c)
	case string:
		return suite.FillReferences(v, c, unescaped)
	case record.Object:
		filled := make(record.Object, len(v))
		for key, item := range v {
			filled[key], err = fill(item, c)
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	case []any:
		filled := make([]any, len(v))
		for i, item := range v {
			filled[i], err = fill(item, c)
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	}
	return value, nil
}
