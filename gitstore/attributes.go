package gitstore

import (
	"slices"
	"strings"
)

// DiffDriver is the name under which git finds the textconv for baselines.
const DiffDriver = "digline"

// attributeLines make books merge by union, and keep git from splicing two
// baselines into one that nobody approved. Books hold no text to hide, and the
// union of what a filter stores, such as two Git LFS pointers, is no book.
// A merge driver has no say in a diff, so forges show a baseline as text. They fold its details away.
var attributeLines = []string{
	"*/register/*.jsonl merge=union -filter",
	"*/ledger/*.jsonl merge=union -filter",
	"*/baselines/*.json merge=binary diff=" + DiffDriver,
	"*/baselines/*" + detailsEnding + " merge=binary -diff linguist-generated gitlab-generated",
}

// AttributeEdits adds the lines that the store's .gitattributes lacks. It is
// empty when none is missing.
func (s *Store) AttributeEdits() ([]Edit, error) {
	data, err := s.ReadFile(s.Attributes())
	if err != nil {
		return nil, err
	}
	data, added := WithAttributes(data, attributeLines...)
	if !added {
		return nil, nil
	}
	return []Edit{Replace(s.Attributes(), data)}, nil
}

// WithAttributes appends the rules that a .gitattributes lacks, with the file's
// own line ending, and says whether there were any.
func WithAttributes(file []byte, rules ...string) (content []byte, added bool) {
	text := string(file)
	missing := slices.Clone(rules)
	for line := range strings.Lines(text) {
		isLine := func(rule string) bool { return slices.Equal(strings.Fields(rule), strings.Fields(line)) }
		missing = slices.DeleteFunc(missing, isLine)
	}
	if len(missing) == 0 {
		return file, false
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return []byte(text + strings.Join(missing, newline) + newline), true
}
