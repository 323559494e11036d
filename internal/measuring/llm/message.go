// Package llm describes language models and the calls to them: the providers,
// a model's settings and price, and the messages of a request. It uses no
// network. Package target makes the calls, through the clients of package provider.
package llm

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Role says who wrote a message.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one entry of a chat.
type Message struct {
	Role  Role
	Parts []Part
	// Calls holds an assistant's calls to tools. The user's message after it has the same as Results, and no parts.
	Calls, Results []ToolUse
}

// ToolUse is a call to a tool, with its arguments as JSON text, and what it returned.
type ToolUse struct{ ID, Tool, Arguments, Result string }

// Part is a piece of text, or else an image or a PDF.
type Part struct {
	Text string
	File *File
}

// File is an image or a PDF in a message.
type File struct {
	// Name is the file's path in the suite.
	Name string
	// MediaType is "image/png", "image/jpeg", "image/gif", "image/webp" or "application/pdf".
	MediaType string
	Data      []byte
}

// IsPDF tells a PDF from an image.
func (f *File) IsPDF() bool { return f.MediaType == "application/pdf" }

// HasFile reports whether a message is more than text.
func (m Message) HasFile() bool {
	return slices.ContainsFunc(m.Parts, func(part Part) bool { return part.File != nil })
}

// TextMessage makes a message of one part.
func TextMessage(role Role, text string) Message {
	return Message{Role: role, Parts: []Part{{Text: text}}}
}

// Chat makes the messages of one question. An empty system prompt is left out.
func Chat(system, user string) []Message {
	if system == "" {
		return []Message{TextMessage(User, user)}
	}
	return []Message{TextMessage(System, system), TextMessage(User, user)}
}

// Text joins a message's parts, with each file's name in brackets.
func (m Message) Text() string {
	var text strings.Builder
	for _, part := range m.Parts {
		text.WriteString(part.Text)
		if part.File != nil {
			text.WriteString("[" + part.File.Name + "]")
		}
	}
	return text.String()
}

// Request is what one call sends to a model. Its JSON values keep the order of their keys.
type Request struct {
	Messages []Message
	// Prefill is the start of the reply.
	Prefill string
	// ResponseFormat is in the form of Chat Completions, whatever the provider.
	ResponseFormat jsontext.Value
	Tools          []Tool
	// CacheAfter holds the indexes of the messages that end a prefix for the provider to cache.
	CacheAfter []int
	// Responses asks for OpenAI's Responses API.
	Responses bool
}

// CachesAfter reports whether the message at an index is among CacheAfter.
func (r *Request) CachesAfter(index int) bool { return slices.Contains(r.CacheAfter, index) }

// Schema is the JSON Schema that the reply is held to, or nil.
func (r *Request) Schema() jsontext.Value {
	if schema := gjson.GetBytes(r.ResponseFormat, "json_schema.schema"); schema.Exists() {
		return jsontext.Value(schema.Raw)
	}
	return nil
}

// Tool is a function that a model may ask for.
type Tool struct {
	Name, Description string
	// Parameters is a JSON Schema.
	Parameters jsontext.Value
}

// Input is the request as a judge and a report see it: the user's text, or
// each message under its role when there are several. It leaves out the system prompt.
func (r *Request) Input() string {
	var turns []string
	var last string
	for _, message := range r.Messages {
		if message.Role != System {
			last = message.Text()
			turns = append(turns, string(message.Role)+": "+last)
		}
	}
	if len(turns) == 1 {
		return last
	}
	return strings.Join(turns, "\n\n")
}

// Bytes is the length of all the text that the request holds.
func (r *Request) Bytes() int {
	size := len(r.Prefill) + len(r.ResponseFormat)
	for _, message := range r.Messages {
		for _, part := range message.Parts {
			size += len(part.Text)
		}
		for _, call := range message.Calls {
			size += 2*len(call.ID) + len(call.Tool) + len(call.Arguments) + len(call.Result)
		}
	}
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return size
}
