package suite

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/internal/plumbing/input"
	"github.com/digline/digline-go/record"
)

// Template is a message whose {variables} each case fills.
type Template struct {
	Role llm.Role
	Text string
	// File is where it is written.
	File string
}

func (l *loader) readPrompts(t *form.Table) []Template {
	promptFile, systemFile := l.path(t, "prompt_file"), l.path(t, "system_file")
	var templates []Template
	system := t.String("system", "")
	if systemFile != "" {
		if t.Has("system") {
			t.Problem("system", "set system or system_file, not both")
		}
		system = l.readArtifact(t, "system_file", systemFile)
	}
	if system != "" {
		templates = append(templates, Template{llm.System, system, cmp.Or(systemFile, l.Path)})
	}
	if promptFile == "" {
		return templates
	}
	prompt := l.readArtifact(t, "prompt_file", promptFile)
	if isChat(promptFile, prompt) {
		return append(templates, l.readChat(promptFile, prompt)...)
	}
	return append(templates, Template{llm.User, prompt, promptFile})
}

// isChat does not parse, so that a list of messages with a fault is refused and not sent as one text.
func isChat(file, text string) bool {
	if !input.IsYAML(file) && !input.IsLines(file) && !strings.EqualFold(path.Ext(file), ".json") {
		return false
	}
	hasKey := func(key string) bool {
		return regexp.MustCompile(`(?im)(^|[{,-])\s*["']?` + key + `["']?\s*:`).MatchString(text)
	}
	if regexp.MustCompile(`^(\s|#.*\n|---)*(\[|-\s)`).MatchString(text) {
		return hasKey("role") || hasKey("content")
	}
	return hasKey("role") && hasKey("content")
}

func (l *loader) readChat(file, text string) (templates []Template) {
	known := len(l.faults.Problems)
	for row, err := range input.Rows(file, strings.NewReader(text), input.Layout{}) {
		if err != nil {
			l.faults.addFault(file, err)
			continue
		}
		t := form.New(row.Values)
		message := readMessage(t)
		if message.Role == llm.System && len(templates) > 0 && templates[len(templates)-1].Role != llm.System {
			t.Problem("role", "a system message must come before the others")
		}
		for _, problem := range t.Problems() {
			l.faults.add(file, func() int { return row.LineOf(problem.Path) }, "", problem.Message)
		}
		message.File = file
		templates = append(templates, message)
	}
	endsWithUser := len(templates) > 0 && templates[len(templates)-1].Role == llm.User
	if !endsWithUser && len(l.faults.Problems) == known {
		l.faults.add(file, func() int { return 0 }, "", "the last message must be the user's, for the model to answer")
	}
	return templates
}

func readMessage(t *form.Table) Template {
	if t.Values()["messages"] != nil {
		t.Refuse("messages", "the file itself is the list of messages: remove the key around it")
		return Template{}
	}
	t.Require("role", "content")
	message := Template{Role: readRole(t)}
	if _, isList := t.Values()["content"].([]any); isList {
		t.Problem("content", "content must be text: write {name} where one of a case's files goes")
	} else {
		message.Text = t.Text("content", "")
	}
	t.Done()
	return message
}

func readRole(t *form.Table) llm.Role {
	role := llm.Role(t.Choice("role", "", "system", "developer", "user", "assistant"))
	if role == "developer" {
		return llm.System
	}
	return role
}

// Messages fills the templates from a case, and adds how far its conversation or tool loop has come.
func (p *ProviderTarget) Messages(c *check.Case) (messages []llm.Message, err error) {
	if c.IsConversation() {
		messages, err = p.conversation(c)
	} else {
		messages, err = fillAll(p.Templates, c)
	}
	if c.Now != nil {
		messages = withSteps(messages, c.Now.Steps)
	}
	return messages, err
}

func fillAll(templates []Template, c *check.Case) ([]llm.Message, error) {
	var messages []llm.Message
	for _, template := range templates {
		message, err := template.fill(c)
		if err != nil {
			return nil, err
		}
		if message.Role != llm.System || message.Text() != "" {
			messages = append(messages, message)
		}
	}
	return messages, nil
}

// fill makes each image or PDF a part of its own, between the texts around it.
func (t Template) fill(c *check.Case) (llm.Message, error) {
	message := llm.Message{Role: t.Role}
	addText := func(template string) {
		// Providers refuse a blank part.
		if text := check.Fill(template, c.Vars); strings.TrimSpace(text) != "" {
			message.Parts = append(message.Parts, llm.Part{Text: text})
		}
	}
	start, end := 0, 0
	for text, name := range check.Pieces(t.Text) {
		open := end + len(text)
		end = open + len("{}") + len(name)
		if _, has := c.Vars[name]; !has && isIdentifier(name) {
			return message, missingKey("vars", name, c.Vars)
		}
		if file := c.Files[name]; file != nil && name != "" {
			addText(t.Text[start:open])
			message.Parts = append(message.Parts, llm.Part{File: file})
			start = end
		}
	}
	if start == 0 {
		return llm.TextMessage(t.Role, check.Fill(t.Text, c.Vars)), nil
	}
	addText(t.Text[start:])
	return message, nil
}

// variables lists the identifiers that the templates hold in braces, each once. Every case must have them.
func variables(templates []Template) []string {
	var names []string
	for _, template := range templates {
		for _, name := range check.Pieces(template.Text) {
			if isIdentifier(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isIdentifier(name string) bool {
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

func missingKey(field, key string, entries record.Object) error {
	return fmt.Errorf("the case has no %s.%s%s", field, key, form.Suggest(key, slices.Sorted(maps.Keys(entries))))
}
