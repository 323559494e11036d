package modelapi

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Part is a piece of a request, as text for a person to read.
type Part struct {
	// Name quotes nothing but the API's own words, such as "the system message".
	Name, Text string
}

// Parts splits the body of a request into its messages, its tools and its settings.
func Parts(body []byte) (parts []Part) {
	var settings strings.Builder
	for key, value := range gjson.ParseBytes(body).ForEach {
		switch key.Str {
		case "system", "instructions", "systemInstruction", "system_instruction":
			parts = append(parts, Part{"the system message", textOf(value)})
		case "messages", "input", "contents", "content", "requests", "prompt":
			for i, message := range value.Array() {
				parts = append(parts, Part{nameOf(message, i), textOf(message)})
			}
		case "tools", "toolConfig":
			parts = append(parts, Part{"the tools", value.Get("@pretty").Raw})
		default:
			fmt.Fprintf(&settings, "%s: %s\n", key.Str, strings.TrimSpace(value.Get("@pretty").Raw))
		}
	}
	return append(parts, Part{"the settings", settings.String()})
}

func nameOf(message gjson.Result, index int) string {
	kind := "message"
	switch role := cmp.Or(message.Get("role").Str, message.Get("type").Str); role {
	case "system", "developer":
		if index == 0 {
			return "the system message"
		}
		kind = "system message"
	case "user", "assistant", "model":
		kind = role + " message"
	case "tool", "function_call_output":
		kind = "tool result"
	}
	return fmt.Sprintf("message %d (%s)", index+1, kind)
}

// textOf gives text as it reads, and any other field under its name.
func textOf(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return strings.TrimSuffix(value.String(), "\n") + "\n"
	}
	var text strings.Builder
	for key, field := range value.ForEach {
		switch key.Str {
		case "role", "type":
		case "", "content", "text", "parts", "output":
			text.WriteString(textOf(field))
		default:
			fmt.Fprintf(&text, "%s: %s\n", key.Str, field.Raw)
		}
	}
	return text.String()
}
