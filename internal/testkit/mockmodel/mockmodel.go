// Package mockmodel is a model server for tests and benchmarks. It speaks the
// wire formats of OpenAI's Chat Completions and Responses, Anthropic's Messages,
// Gemini and Bedrock's Converse, and tells them apart by the end of the path.
package mockmodel

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// Server is an http.Handler. Its zero value repeats each prompt.
type Server struct {
	// Answer is called concurrently.
	Answer func(Request) Reply

	mu       sync.Mutex
	script   []Fault
	requests int
}

// Request is what a client asked.
type Request struct {
	// API is "chat", "responses", "messages", "gemini" or "converse".
	API    string
	Stream bool
	// Provider is "openai", "anthropic", "gemini" or "bedrock".
	Provider, Model       string
	System, User, Prefill string
	HTTP                  *http.Request
	Body                  []byte
}

// Reply is what the model says.
type Reply struct {
	Text  string
	Calls []Call
	// Truncated and Refused set the reason for stopping.
	Truncated, Refused bool
	// Finish, if set, is that reason word for word.
	Finish string
	// Model defaults to the one that was asked for.
	Model string
	// The counts default to a token for every four bytes. InputTokens leaves out CachedTokens.
	InputTokens, OutputTokens, CachedTokens int
	// CacheWriteTokens and ThinkingTokens come on top of those. Each format counts them in its own way.
	CacheWriteTokens, ThinkingTokens int
	// ThinkingInTotal has Chat Completions count thinking in total_tokens alone.
	ThinkingInTotal bool
	// BreakStream ends a stream before its reason for stopping.
	BreakStream bool
	// Fault, if set, is sent instead.
	Fault *Fault
}

// Call asks for a tool, with arguments as the text of a JSON object.
type Call struct{ Tool, Arguments string }

// Fault is a response other than a completion.
type Fault struct {
	// Status defaults to 200.
	Status     int
	RetryAfter string
	// Code and Message go in the provider's error format, unless Status is 200:
	// then Message is the whole body.
	Code, Message string
	// Cut drops the connection in the middle of the body.
	Cut bool
	// Hang sends nothing until the client gives up.
	Hang bool
}

// Script makes the next requests fail, one fault each.
func (s *Server) Script(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, faults...)
}

// Requests counts the requests so far, failed ones too.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *Server) nextFault() (fault *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	if len(s.script) > 0 {
		fault, s.script = &s.script[0], s.script[1:]
	}
	return fault
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := Reply{Fault: s.nextFault()}
	request := Request{HTTP: r}
	var format func(*Reply) object
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/chat/completions"):
		request.Provider, request.API, format = "openai", "chat", chatCompletion
	case strings.HasSuffix(path, "/v1/messages"):
		request.Provider, request.API, format = "anthropic", "messages", anthropicMessage
	case strings.HasSuffix(path, "/converse"):
		request.Provider, request.API, format = "bedrock", "converse", converseOutput
		_, request.Model, _ = strings.Cut(strings.TrimSuffix(path, "/converse"), "/model/")
	case strings.HasSuffix(path, "/responses"):
		request.Provider, request.API, format = "openai", "responses", response
	case strings.HasSuffix(path, ":generateContent"):
		request.Provider, request.API, format = "gemini", "gemini", geminiResponse
		_, request.Model, _ = strings.Cut(strings.TrimSuffix(path, ":generateContent"), "/models/")
	default:
		http.NotFound(w, r)
		return
	}
	if err := request.read(); err != nil {
		reply.Fault = &Fault{Status: http.StatusBadRequest, Message: err.Error()}
	}
	if reply.Fault == nil {
		reply.Text = request.User
		if s.Answer != nil {
			reply = s.Answer(request)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if reply.Fault != nil {
		reply.Fault.send(w, &request)
		return
	}
	reply.Model = cmp.Or(reply.Model, request.Model)
	reply.InputTokens = cmp.Or(reply.InputTokens, (len(request.System)+len(request.User)+3)/4)
	reply.OutputTokens = cmp.Or(reply.OutputTokens, (len(reply.Text)+3)/4)
	if request.Stream {
		reply.stream(w, request.API)
		return
	}
	_ = json.MarshalWrite(w, format(&reply))
}

var badKeyCodes = map[string]string{
	"openai": "invalid_api_key", "anthropic": "authentication_error", "bedrock": "ExpiredTokenException",
	"gemini": "API_KEY_INVALID",
}

func (f *Fault) send(w http.ResponseWriter, request *Request) {
	if f.RetryAfter != "" {
		w.Header().Set("Retry-After", f.RetryAfter)
	}
	switch {
	case f.Hang:
		<-request.HTTP.Context().Done()
	case f.Cut:
		_, _ = io.WriteString(w, `{"id":"`)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	case f.Status == 0 || f.Status == http.StatusOK:
		_, _ = io.WriteString(w, f.Message)
	default:
		if f.Status == http.StatusUnauthorized && f.Code == "" {
			f = &Fault{Status: f.Status, Message: f.Message, Code: badKeyCodes[request.Provider]}
		}
		if request.Provider == "bedrock" {
			w.Header().Set("X-Amzn-Errortype", f.Code)
		}
		w.WriteHeader(f.Status)
		_ = json.MarshalWrite(w, errorBody(request.Provider, f))
	}
}
