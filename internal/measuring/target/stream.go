package target

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// The events by which common servers end a stream, or say that it failed.
var (
	lastEvents = []string{
		"done", "end", "complete", "finish", "message_end", "message_stop", "response.completed", "run_finished",
	}
	failedEvents = []string{"error", "abort", "response.failed", "response.incomplete", "run_error"}
)

// streamFormat is suite.SSE, suite.NDJSON, or empty for a response that is one document.
func streamFormat(response *http.Response) string {
	switch mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); {
	case mediaType == "text/event-stream":
		return suite.SSE
	case strings.HasSuffix(mediaType, "ndjson"), strings.Contains(mediaType, "jsonl"):
		return suite.NDJSON
	}
	return ""
}

func eventsOf(body io.Reader, format string) iter.Seq2[sse.Event, error] {
	if format == suite.SSE {
		// Servers often leave out the blank line after the last event.
		closed := io.MultiReader(body, strings.NewReader("\n\n"))
		return sse.Read(closed, &sse.ReadConfig{MaxEventSize: maxContentBytes})
	}
	return func(yield func(sse.Event, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxContentBytes)
		for lines.Scan() {
			// A line that a broken connection cut is no event.
			if lines.Err() != nil {
				break
			}
			if !yield(sse.Event{Data: strings.TrimSpace(lines.Text())}, nil) {
				return
			}
		}
		if lines.Err() != nil {
			yield(sse.Event{}, lines.Err())
		}
	}
}

// stream puts an answer together from the events of a response.
type stream struct {
	*endpoint
	text strings.Builder
	// whole is an answer that is no text, and so came in one piece.
	whole  any
	pieces int
	// reports holds the last value at each of the other paths.
	reports    map[string]any
	firstToken time.Time
	// complete says that the answer has ended, and over that nothing else follows.
	complete, over bool
}

// readStream fails with a *Fault, or with the connection's error.
func (e *endpoint) readStream(response *http.Response, format string) (*stream, error) {
	body := response.Body
	// An event is mostly overhead, so the limits are on each event and on the answer.
	if limited, ok := body.(*limitedJSON); ok {
		body = limited.ReadCloser
	}
	s := &stream{endpoint: e, reports: map[string]any{}}
	var last string
	for event, err := range eventsOf(body, format) {
		if errors.Is(err, bufio.ErrTooLong) {
			return nil, errReplyTooLarge
		} else if err != nil {
			return nil, err
		}
		last = event.Data
		if err := s.take(event); err != nil {
			cause := fmt.Errorf("the stream of %s %w", e.server.name, err)
			return nil, misshapen(cause, opening(e.server.secrets, []byte(last)))
		}
		if s.over {
			break
		}
	}
	if !s.complete && e.spec.StreamEnd != suite.OnClose {
		cause := fmt.Errorf("the stream of %s broke off before its last event: "+
			"if the server ends it another way, set stream_end", e.server.name)
		return nil, misshapen(cause, opening(e.server.secrets, []byte(last)))
	}
	return s, nil
}

func (s *stream) take(event sse.Event) error {
	document, notJSON := parse([]byte(event.Data))
	// An event has a name of its own, or a type in its data.
	names := []string{event.Type, textAt(document, "type"), textAt(document, "event")}
	finish := cmp.Or(textAt(document, "choices.0.finish_reason"), textAt(document, "candidates.0.finishReason"))
	if namedAny(append(names, finish), failedEvents...) || isSetAt(document, "error") {
		return errors.New("reported an error")
	}
	isMarker := event.Data == cmp.Or(s.spec.StreamEnd, "[DONE]") && s.spec.StreamEnd != suite.OnClose
	switch end := s.spec.StreamEnd; end {
	case "":
		s.over = isMarker || namedAny(names, lastEvents...) || isSetAt(document, "done")
	case suite.OnClose:
	default:
		s.over = isMarker || namedAny(names, end) || isSetAt(document, end)
	}
	var err error
	switch {
	case isMarker, event.Data == "", s.spec.OutputEvent != "" && !namedAny(names, s.spec.OutputEvent):
	case s.spec.OutputPath == "":
		if !s.over {
			err = s.add(event.Data)
		}
	case notJSON == nil:
		piece, _ := lookup(document, s.spec.OutputPath)
		err = s.add(piece)
	case !s.over && !namedAny(names, "ping"):
		return fmt.Errorf("has an event that %w", notJSON)
	}
	// The usage may still follow a finish reason, and so may more text after a call to a tool.
	finished := s.spec.StreamEnd == "" && finish != "" && finish != "tool_calls"
	s.complete = s.complete || s.over || finished
	for _, part := range s.parts()[1:] {
		if value, _ := lookup(document, part.path); value != nil && part.path != "" {
			s.reports[part.path] = value
		}
	}
	return err
}

func (s *stream) add(piece any) error {
	if piece == nil {
		return nil
	}
	s.pieces++
	text, isText := piece.(string)
	if isText && text == "" {
		return nil
	}
	if s.whole != nil || !isText && s.text.Len() > 0 {
		return errors.New("has several pieces of the answer, and not all are text")
	}
	if s.firstToken.IsZero() {
		s.firstToken = time.Now()
	}
	if !isText {
		s.whole = piece
	}
	s.complete = false
	s.text.WriteString(text)
	if s.text.Len() > record.MaxAnswerBytes {
		return fmt.Errorf("is too long: %w", errTooLarge)
	}
	return nil
}

// find gives what the whole stream held at one of the target's paths.
func (s *stream) find(path string) (any, bool) {
	switch {
	case path != s.spec.OutputPath:
		return s.reports[path], s.reports[path] != nil
	case s.whole != nil:
		return s.whole, true
	}
	return s.text.String(), s.pieces > 0
}

func namedAny(names []string, wanted ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(wanted, func(word string) bool { return strings.EqualFold(name, word) })
	})
}

func textAt(document any, path string) string {
	value, _ := lookup(document, path)
	text, _ := value.(string)
	return text
}

func isSetAt(document any, path string) bool {
	value, _ := lookup(document, path)
	return value != nil && value != false && value != ""
}
