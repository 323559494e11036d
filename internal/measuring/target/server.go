package target

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/secret"
)

// server is the connections to one host and the limits on calling it.
type server struct {
	// name is how messages refer to it. It holds nothing that was expanded.
	name      string
	limits    llm.Limits
	pace      pace
	throttle  *throttle
	secrets   *secret.Set
	client    *http.Client
	transport *http.Transport
	// next is transport, or what wraps it.
	next    http.RoundTripper
	reached atomic.Bool
}

func newServer(name string, limits llm.Limits, o Options) *server {
	s := &server{name: name, limits: limits, pace: perMinute(limits.RequestsPerMinute), secrets: o.Secrets}
	s.throttle = newThrottle(cmp.Or(o.FirstConcurrency, o.Concurrency), o.Concurrency)
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	s.transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err == nil {
				s.reached.Store(true)
			}
			return conn, err
		},
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: o.Concurrency,
		IdleConnTimeout:     90 * time.Second,
		TLSClientConfig:     &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
	}
	s.next = s.transport
	if o.Transport != nil {
		s.next = o.Transport(s.transport)
	}
	s.client = &http.Client{Transport: s, CheckRedirect: stayOnHost}
	return s
}

// RoundTrip bounds every body, also those that an SDK reads.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.send(request)
	if err == nil {
		response.Body = &limitedJSON{ReadCloser: response.Body}
	}
	return response, err
}

// send makes one request, and shows the throttle the quotas in its response.
func (s *server) send(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if admitted, ok := request.Context().Value(ticketKey{}).(ticket); ok && err == nil {
		s.throttle.observe(admitted, response)
	}
	return response, err
}

func (s *server) close() { s.transport.CloseIdleConnections() }

// stayOnHost follows only a redirect that repeats the same request on the same
// server: another would receive the keys, or answer without the case.
func stayOnHost(next *http.Request, via []*http.Request) error {
	first := via[0]
	sameServer := next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host
	if len(via) > 5 || next.Method != first.Method || !sameServer {
		return http.ErrUseLastResponse
	}
	return nil
}

// resolve expands an address and checks it, without quoting the result.
func resolve(template string, secrets *secret.Set) (*url.URL, error) {
	expanded, err := secrets.ExpandURL(template)
	if err != nil {
		return nil, err
	}
	if secrets.AllowUnset && strings.Contains(expanded, "${") {
		return &url.URL{}, nil // there is no telling what it will be
	}
	address, err := url.Parse(expanded)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("it is not an address that starts with http:// or https://")
	}
	if address.User != nil {
		// net/http sends these as basic authentication.
		password, _ := address.User.Password()
		secrets.Add(password)
		secrets.Add(base64.StdEncoding.EncodeToString([]byte(address.User.Username() + ":" + password)))
	}
	return address, nil
}
