// Package localtest reads a local server's pages in tests, without a browser.
package localtest

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/digline/digline-go/internal/frontend/web/local"
	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// Serve serves pages on a free port until the test ends.
func Serve(t testing.TB, pages http.Handler, faults io.Writer) *local.Server {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	server, err := local.Listen(ctx, 0)
	if err != nil {
		t.Fatal(err)
	}
	var serving parallel.Group
	serving.Go(func() error { return server.Serve(ctx, pages, faults) })
	t.Cleanup(func() {
		stop()
		if err := serving.Wait(); err != nil {
			t.Error(err)
		}
	})
	return server
}

// Client follows redirects and, once launched, keeps the cookie.
type Client struct {
	T      testing.TB
	Origin string
	jar    http.CookieJar
}

// Reply is the last response of a request.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Launch spends the key of a launch address.
func Launch(t testing.TB, address string) *Client {
	t.Helper()
	origin, query, _ := strings.Cut(address, "/?")
	jar, _ := cookiejar.New(nil)
	c := &Client{T: t, Origin: origin, jar: jar}
	if reply := c.Get("/?" + query); reply.Status == http.StatusForbidden {
		t.Fatalf("the launch key was refused: %s", reply.Body)
	}
	return c
}

// Cookie is the session, as a Cookie header formats it.
func (c *Client) Cookie() string {
	origin, _ := url.Parse(c.Origin)
	return c.jar.Cookies(origin)[0].String()
}

// Get reads a path.
func (c *Client) Get(path string) Reply { return c.Do(http.MethodGet, path, nil, nil) }

// Post submits a form.
func (c *Client) Post(path string, form url.Values) Reply {
	return c.Do(http.MethodPost, path, form, nil)
}

// Do sends a request, which edit may change first.
func (c *Client) Do(method, path string, form url.Values, edit func(*http.Request)) Reply {
	c.T.Helper()
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.Origin+path, strings.NewReader(form.Encode()))
	if err != nil {
		c.T.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if edit != nil {
		edit(request)
	}
	response, err := (&http.Client{Jar: c.jar}).Do(request)
	if err != nil {
		c.T.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		c.T.Fatal(err)
	}
	return Reply{response.StatusCode, response.Header, string(body)}
}
