package input

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// Aliases may repeat aliasAllowance bytes, plus aliasGrowth times the file's
// size, and rowAliasAllowance in one row, which is written out when it is used.
// Each value counts valueWeight on top of its text.
const (
	rowAliasAllowance = 16 << 20
	aliasAllowance    = 256 << 20
	aliasGrowth       = 32
	valueWeight       = 64
)

func readYAML(text io.Reader, layout Layout, yield yielder) error {
	data, err := io.ReadAll(text)
	if err != nil {
		return err
	}
	allowance := aliasAllowance + aliasGrowth*int64(len(data))
	reader := yamlReader{layout: layout, anchors: map[anchor]yamlValue{}, allowance: allowance}
	for node, err := range yamlRows(data) {
		if err != nil {
			return withHint(yamlError(err, data), string(data))
		}
		reader.repeated = 0
		read := reader.read(node, 0, false)
		switch {
		case reader.allowance < 0:
			return read.err
		case read.err != nil:
			if !yield(Row{}, read.err) {
				return nil
			}
		case read.value != nil:
			locate := func(at form.Path) int { return yamlLineOf(node, at) }
			position := func(at form.Path) int64 { return yamlPosition(node, at) }
			if !yield(rowOf(read.value, node.Line, locate, position)) {
				return nil
			}
		}
	}
	return nil
}

// yamlError takes the line out of the library's message, its only place.
func yamlError(err error, data []byte) *Error {
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, ok := strings.CutPrefix(cause, "line "); ok {
		number, after, _ := strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
		cause = after
		// The parser, unlike the scanner, counts from zero and may name the enclosing block.
		switch strings.TrimPrefix(cause, "did not find expected ") {
		case "key", "'-' indicator", "',' or ']'", "',' or '}'", "node content", "<document start>":
			line, cause = line+1, cause+", here or in the block that starts here"
		}
	} else if rest, ok := strings.CutPrefix(cause, "unknown anchor '"); ok {
		name, _, _ := strings.Cut(rest, "'")
		line = record.LineAt(data, int64(max(0, bytes.Index(data, []byte("*"+name)))))
	}
	if cause == "control characters are not allowed" {
		refused := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\n\u0085", r) }
		line = record.LineAt(data, int64(max(0, bytes.IndexFunc(data, refused))))
		return errorAt(line, "not valid YAML: there is a control character: remove it")
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		return tooDeep(line)
	}
	return errorAt(line, "not valid YAML: %s; "+
		"indent with spaces, not tabs, and quote text that holds punctuation", cause)
}

func yamlLineOf(node *yaml.Node, at form.Path) int {
	line := node.Line
	for _, step := range at {
		var next *yaml.Node
		for i, child := range node.Content {
			if node.Kind == yaml.SequenceNode && step == i {
				line, next = child.Line, child
			} else if node.Kind == yaml.MappingNode && i%2 == 0 && step == child.Value {
				line, next = child.Line, node.Content[i+1]
			}
		}
		node = next
		if node == nil {
			break
		}
	}
	return line
}

// yamlPosition is the index of a key among those of its mapping. The path must be one that the row holds.
func yamlPosition(node *yaml.Node, at form.Path) (position int64) {
	for _, step := range at {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		if index, inList := step.(int); inList {
			node = node.Content[index]
			continue
		}
		pairs := yamlPairs(node, map[*yaml.Node]bool{})
		index := slices.IndexFunc(pairs, func(pair []*yaml.Node) bool { return pair[0].Value == step })
		if index < 0 {
			break
		}
		position, node = int64(index), pairs[index][1]
	}
	return position
}

// yamlPairs lists the keys and values of a mapping: its own, then those that it merges.
func yamlPairs(node *yaml.Node, seen map[*yaml.Node]bool) (pairs [][]*yaml.Node) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if seen[node] {
		return nil
	}
	seen[node] = true
	merged := node.Content
	if node.Kind == yaml.MappingNode {
		merged = nil
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Tag == "!!merge" {
				merged = append(merged, pair[1])
			} else {
				pairs = append(pairs, pair)
			}
		}
	}
	for _, source := range merged {
		pairs = append(pairs, yamlPairs(source, seen)...)
	}
	return pairs
}

// yamlReader builds each anchored value once, so an alias bomb is weighed
// without being built.
type yamlReader struct {
	layout    Layout
	anchors   map[anchor]yamlValue
	allowance int64
	// repeated is what the aliases of this row weigh.
	repeated int64
}

type anchor struct {
	node     *yaml.Node
	verbatim bool
}

type yamlValue struct {
	value  any
	weight int64
	height int
	err    error
}

func (v *yamlValue) hold(child yamlValue) {
	v.weight += child.weight
	v.height = max(v.height, child.height+1)
	v.err = child.err
}

func (r *yamlReader) read(node *yaml.Node, depth int, verbatim bool) (read yamlValue) {
	switch {
	case node.Kind == yaml.AliasNode:
		return r.alias(node, depth, verbatim)
	case node.Kind == yaml.ScalarNode:
		read.value, read.err = yamlScalar(node, verbatim)
	case depth >= record.MaxDepth:
		read.err = tooDeep(node.Line)
	case node.Kind == yaml.MappingNode:
		read = r.mapping(node, depth, verbatim)
	default:
		items := make([]any, len(node.Content))
		for i := 0; i < len(items) && read.err == nil; i++ {
			item := r.read(node.Content[i], depth+1, verbatim)
			items[i] = item.value
			read.hold(item)
		}
		read.value, read.height = items, max(1, read.height)
	}
	read.weight += valueWeight + int64(len(node.Value))
	return read
}

func (r *yamlReader) alias(node *yaml.Node, depth int, verbatim bool) yamlValue {
	key := anchor{node.Alias, verbatim}
	read, seen := r.anchors[key]
	if !seen {
		read = r.read(node.Alias, depth, verbatim)
		r.anchors[key] = read
	}
	if read.err != nil {
		return read
	}
	r.allowance, r.repeated = r.allowance-read.weight, r.repeated+read.weight
	switch {
	case r.allowance < 0:
		read.err = errorAt(node.Line, "aliases repeat more than %d MiB of data", aliasAllowance>>20)
	case r.repeated > rowAliasAllowance:
		read.err = errorAt(node.Line, "aliases repeat more than %d MiB of data in one row", rowAliasAllowance>>20)
	case depth+read.height > record.MaxDepth:
		read.err = tooDeep(node.Line)
	}
	return read
}

func (r *yamlReader) mapping(node *yaml.Node, depth int, verbatim bool) (read yamlValue) {
	object := make(record.Object, len(node.Content)/2)
	var merged []any
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return yamlValue{err: errorAt(key.Line, "a key must be text: quote a value that starts with { or [")}
		}
		if _, repeated := object[key.Value]; repeated {
			return yamlValue{err: repeatedKey(key.Line, key.Value)}
		}
		if value := pair[1]; node.Style&yaml.FlowStyle != 0 && value.Tag == "!!null" && value.Value == "" {
			return yamlValue{err: errorAt(key.Line, "%q is read as a key without a value: "+
				"inside { }, quote text that holds a comma", key.Value)}
		}
		entry := r.read(pair[1], depth+1, verbatim || depth == 0 && slices.Contains(r.layout.Verbatim, key.Value))
		entry.weight += int64(len(key.Value))
		read.hold(entry)
		if read.err != nil {
			return read
		}
		if key.Tag != "!!merge" {
			object[key.Value] = entry.value
		} else if several, ok := entry.value.([]any); ok {
			merged = append(merged, several...)
		} else {
			merged = append(merged, entry.value)
		}
	}
	for _, source := range merged {
		defaults, ok := source.(record.Object)
		if !ok {
			return yamlValue{err: errorAt(node.Line, "<< merges objects, not %s", form.Describe(source))}
		}
		for key, value := range defaults {
			if _, own := object[key]; !own {
				object[key] = value
			}
		}
	}
	read.value, read.height = object, max(1, read.height)
	return read
}

var knownTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp"}

// yamlScalar gives a type only to what JSON would: 007, no, 0x1F and dates stay text.
func yamlScalar(node *yaml.Node, verbatim bool) (any, error) {
	text, tagged := node.Value, node.Style&yaml.TaggedStyle != 0
	switch {
	case tagged && !slices.Contains(knownTags, node.Tag):
		return nil, errorAt(node.Line, "the tag %q is not supported: quote a value that starts with !", node.Tag)
	case node.Style == 0 && len(node.LineComment) > 1 && !strings.ContainsAny(node.LineComment[1:2], " \t#"):
		return nil, errorAt(node.Line, "YAML drops what follows # as a comment: "+
			"quote the value, or put a space after #")
	case node.Tag == "!!null":
		return nil, nil
	case node.Tag == "!!bool":
		return strings.EqualFold(text, "true"), nil
	case node.Tag == "!!int" || node.Tag == "!!float":
		number, _ := record.ParseValue([]byte(text))
		if _, ok := record.Number(number); !ok {
			break
		}
		signedExponent := strings.ContainsAny(text[1:], "+-")
		if formatted := record.Compact(number); verbatim && !tagged && formatted != text && !signedExponent {
			return nil, errorAt(node.Line, "%s would be read as the number %s: "+
				"quote it to keep it as text, or write %[2]s", text, formatted)
		}
		return number, nil
	}
	return text, nil
}
