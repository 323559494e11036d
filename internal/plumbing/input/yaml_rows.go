package input

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// yamlPieceBytes is about how much of a list is parsed at once. Tests change it.
var yamlPieceBytes = 64 << 10

// yamlRows gives the node of each row. The parser holds a whole document at many times its size,
// so a long list is cut between its items, for as long as each piece is a list by itself.
func yamlRows(data []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		given, linesAbove := 0, 0
		for rest, cuts := data, canCut(data); cuts; {
			piece := firstPiece(rest)
			items := itemsOf(piece)
			if items == nil { // as when it uses an anchor of an earlier piece
				break
			}
			for _, item := range items {
				moveDown(item, linesAbove)
				if !yield(item, nil) {
					return
				}
			}
			given, linesAbove = given+len(items), linesAbove+bytes.Count(piece, []byte("\n"))
			rest = rest[len(piece):]
			if len(rest) == 0 {
				return
			}
		}
		for node, err := range wholeYAML(data) {
			given--
			if (given < 0 || err != nil) && !yield(node, err) {
				return
			}
		}
	}
}

// canCut refuses a short file, and one whose directives or rare line breaks would not reach a later piece.
func canCut(data []byte) bool {
	marks := []string{"\n%", "\r", "\u0085", "\u2028", "\u2029"}
	has := func(mark string) bool { return bytes.Contains(data, []byte(mark)) }
	return len(data) > yamlPieceBytes && data[0] != '%' && !slices.ContainsFunc(marks, has)
}

func firstPiece(text []byte) []byte {
	least := min(yamlPieceBytes, len(text))
	if end := bytes.Index(text[least:], []byte("\n- ")); end >= 0 {
		return text[:least+end+1]
	}
	return text
}

// itemsOf gives nil unless the text is one list whose dashes begin their lines.
func itemsOf(text []byte) []*yaml.Node {
	var document yaml.Node
	dec := yaml.NewDecoder(bytes.NewReader(text))
	if dec.Decode(&document) != nil || !errors.Is(dec.Decode(new(yaml.Node)), io.EOF) || len(document.Content) != 1 {
		return nil
	}
	list := document.Content[0]
	plain := list.Kind == yaml.SequenceNode && list.Style == 0 && list.Anchor == "" && list.Column == 1
	if !plain || bytes.Contains(text, []byte("\n...")) { // that ends the document
		return nil
	}
	return list.Content
}

func moveDown(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		moveDown(child, lines)
	}
}

// wholeYAML gives the items of each document that is a list, and each other document as it is.
func wholeYAML(data []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
			var document yaml.Node
			if err := dec.Decode(&document); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(nil, err)
				return
			}
			nodes := document.Content
			if len(nodes) == 1 && nodes[0].Kind == yaml.SequenceNode {
				nodes = nodes[0].Content
			}
			for _, node := range nodes {
				if !yield(node, nil) {
					return
				}
			}
		}
	}
}
