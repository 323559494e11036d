package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/internal/plumbing/input"
)

// example is what a new unit starts from. The manual shows the same text.
const example = `---
format: 1
id: %s
kind: rule # or definition, or example
title: Refunds are possible for 30 days
tags: [] # such as [billing, returns]
refs: [] # the ids of related units
support: manual
---

` + exampleStatement + "\n"

const exampleStatement = `A customer may ask for a refund within 30 days of delivery.
An answer must not promise a longer period.`

// New writes a unit from the example, and gives its file.
func (a *Archive) New(id string) (file string, err error) {
	if !isID(id) {
		return "", fmt.Errorf("%q cannot be an id: use %s", id, idRule)
	}
	if err := disk.MakeFolder(a.onDisk(".")); err != nil {
		return "", err
	}
	file = a.onDisk(unitFile(id))
	return file, a.locked(func() error {
		if exists(file) {
			return fmt.Errorf("%s exists: edit it, or choose another id", a.named(unitFile(id)))
		}
		if _, err := a.beforeEdit(); err != nil {
			return err
		}
		return a.write(unitFile(id), fmt.Appendf(nil, example, yamlText(id)))
	})
}

// yamlText quotes an id that YAML would read as something else, such as null or 1e3.
func yamlText(id string) string {
	text, _ := yaml.Marshal(id) // any text can be written
	return strings.TrimSpace(string(text))
}

// render formats a unit over the front matter that it had, whose comments and order stay.
func render(u, was *Unit, front string) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(front), &document); err != nil {
		return nil, err
	}
	fields := document.Content[0]
	var support any = manual
	if u.Support != nil {
		support = u.Support
	}
	err := errors.Join(set(fields, "title", u.Title), set(fields, "support", support),
		set(fields, "original", u.Original))
	if u.Kind != was.Kind {
		err = errors.Join(err, set(fields, "kind", u.Kind))
	}
	if !slices.Equal(u.Tags, was.Tags) {
		err = errors.Join(err, set(fields, "tags", u.Tags))
	}
	text := bytes.NewBufferString("---\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err = errors.Join(err, encoder.Encode(&document), encoder.Close())
	text.WriteString("---\n\n" + u.Statement + "\n")
	return text.Bytes(), err
}

// set gives a key its value. Empty text removes the key.
func set(fields *yaml.Node, key string, value any) error {
	at := 0
	for at < len(fields.Content) && !strings.EqualFold(fields.Content[at].Value, key) {
		at += 2
	}
	if at == len(fields.Content) {
		fields.Content = append(fields.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{})
	}
	node := fields.Content[at+1]
	switch value {
	case "":
		fields.Content = slices.Delete(fields.Content, at, at+2)
	case node.Value:
	default:
		return node.Encode(value)
	}
	return nil
}

func renderNew(u *Unit) ([]byte, error) {
	front, err := yaml.Marshal(struct {
		Format          int
		ID, Kind, Title string
		Tags            []string `yaml:",flow"`
	}{Format, u.ID, u.Kind, u.Title, u.Tags})
	if err != nil {
		return nil, err
	}
	return render(u, u, string(front))
}

// rewrite replaces a unit's file, unless someone saved it since it was read.
func (a *Archive) rewrite(was *parsed, now Unit) (*parsed, error) {
	name := unitFile(now.ID)
	data, err := os.ReadFile(a.onDisk(name))
	if err != nil {
		return nil, err
	}
	if hashOf(data) != was.FileHash {
		return nil, fmt.Errorf("%s was saved just now: type the command again", a.named(name))
	}
	page, err := input.ReadPage(data)
	if err == nil {
		data, err = render(&now, &was.Unit, strings.TrimLeft(strings.TrimSuffix(page.Text, page.Body), " \t\n"))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.named(name), err)
	}
	// Read back, so that what gets consolidated is what another clone will find.
	written, problems := a.parse(now.ID, data)
	if problems != nil {
		return nil, problemsError(problems,
			"that would be the result of updating its front matter, so the file is as it was")
	}
	return written, a.write(name, data)
}
