package starter

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/digline/digline-go/internal/measuring/suite"
)

// server is an HTTP target that digline starts.
type server struct {
	URL, Ready string
	Start      []string
}

// startedServer puts the port that digline chooses in the place of the one in an address and its command.
func startedServer(typed string, command []string) (*server, error) {
	const anyPort = "65535"
	address, err := url.Parse(strings.Replace(typed, suite.Port, anyPort, 1))
	if err != nil || address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() {
		return nil, errors.New("a command with --url starts the server on this machine, " +
			"so the address must be one such as http://127.0.0.1:8000/answer")
	}
	origin := address.Scheme + "://" + net.JoinHostPort(address.Hostname(), suite.Port)
	_, afterScheme, _ := strings.Cut(typed, "://")
	_, rest, _ := strings.Cut(afterScheme, "/")
	s := &server{URL: origin + "/" + rest, Ready: origin + "/"}
	port := regexp.MustCompile(`(^|[:=])` + address.Port() + `$`)
	for _, word := range command {
		if address.Port() != "" && port.MatchString(word) {
			word = strings.TrimSuffix(word, address.Port()) + suite.Port
		}
		s.Start = append(s.Start, word)
	}
	return s, nil
}
