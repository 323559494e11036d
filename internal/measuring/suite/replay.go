package suite

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/plumbing/form"
)

// Port stands for a started server's port in its command and addresses.
const Port = "${PORT}"

const (
	day           = 24 * time.Hour
	defaultMaxAge = 30 * day
)

// Replay says which calls to models are answered from recordings.
type Replay struct {
	// Env gives, for each variable that the application reads, where it leads unless the environment or .env says.
	Env    map[string]string
	MaxAge time.Duration
	// Ignore matches the text that is left out of the match.
	Ignore []*regexp.Regexp
}

// Server is an HTTP target that digline starts.
type Server struct {
	// Start is the command, and Ready an address that answers once it has started. Both may hold Port.
	Start []string
	Ready string
}

func (l *loader) readReplay(t *form.Table) {
	l.Replay = &Replay{MaxAge: readMaxAge(t), Ignore: readIgnore(t)}
	if env := t.Table("env"); env != nil {
		l.Replay.Env = readUpstreams(env)
	}
	t.Done()
	if l.DropAnswers {
		t.Problem("", "replay keeps the text of requests and replies, which record_responses = false forbids: "+
			"remove one of them")
	}
	if http := l.Target.HTTP; http != nil && http.Server == nil && len(l.Replay.Env) > 0 {
		t.Problem("env", "env reaches only a server that digline starts: set start and ready under [target]")
	}
}

func readUpstreams(t *form.Table) map[string]string {
	upstreams := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Values())) {
		upstreams[name] = t.String(name, "")
		address, err := url.Parse(upstreams[name])
		switch {
		case name == "" || strings.ContainsAny(name, "= \x00"):
			t.Problem(name, "%q is not the name of a variable", name)
		case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
			t.Problem(name, `%s must be a whole address, such as "https://api.openai.com/v1"`, name)
		case address.User != nil:
			t.Problem(name, "%s holds a credential, which would be committed: export the whole address instead", name)
		}
	}
	return upstreams
}

func readMaxAge(t *form.Table) time.Duration {
	text := t.Text("max_age", "")
	if text == "" {
		return defaultMaxAge
	}
	age, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		age = time.Duration(days) * day
	}
	if err != nil || age <= 0 {
		t.Problem("max_age", `max_age is %q: write a time such as "30d" or "12h"`, text)
	}
	return age
}

func readIgnore(t *form.Table) (patterns []*regexp.Regexp) {
	for _, text := range t.Strings("ignore") {
		pattern, err := regexp.Compile(text)
		switch {
		case err != nil:
			t.Problem("ignore", "ignore: %v", err)
		case pattern.MatchString(""):
			t.Problem("ignore", "ignore: %q matches the empty text: name only the part that changes", text)
		default:
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// readServer gives nil for an HTTP target that runs by itself.
func readServer(t *form.Table) *Server {
	if !t.Has("start") && !t.Has("ready") {
		return nil
	}
	t.Require("start", "ready")
	server := &Server{Ready: t.Text("ready", "")}
	if _, isText := t.Values()["start"].(string); isText {
		t.Refuse("start", `it runs without a shell, so it is a list of words, such as ["node", "server.js"]`)
		return server
	}
	server.Start = t.Strings("start")
	if server.Start != nil && (len(server.Start) == 0 || server.Start[0] == "") {
		t.Problem("start", "start must begin with the program to run")
	}
	for _, key := range []string{"url", "ready"} {
		if address, _ := t.Values()[key].(string); address != "" && !strings.Contains(address, Port) {
			t.Problem(key, `%s must hold %s, since each case in flight has a server of its own: `+
				`write it as "http://127.0.0.1:%[2]s/…"`, key, Port)
		}
	}
	return server
}

// Program is the command that answers or serves the cases, or nil.
func (t Target) Program() *check.Program {
	switch {
	case t.Command != nil:
		return &t.Command.Program
	case t.HTTP != nil && t.HTTP.Server != nil:
		return &check.Program{Command: t.HTTP.Server.Start}
	}
	return nil
}
