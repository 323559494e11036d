package input

import (
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/digline/digline-go/record"
)

// maxTOMLKeys bounds the library's time: it looks for each key among all that came before.
const maxTOMLKeys = 10_000

// refuseManyKeys leaves a fault of syntax to the decoder.
func refuseManyKeys(text []byte) error {
	if len(text) <= maxTOMLKeys {
		return nil
	}
	keys := 0
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		keys += keysIn(parser.Expression())
		if keys > maxTOMLKeys {
			if node := parser.Expression(); depthOf(node) > record.MaxDepth {
				key := node.Key()
				key.Next()
				return tooDeep(record.LineAt(text, int64(key.Node().Raw.Offset)))
			}
			return errorAt(0, "the file has more than %d keys and tables: "+
				"keep a case's checks with the case, and check a large schema with a command", maxTOMLKeys)
		}
	}
	return nil
}

// keysIn counts a table or list inside a list too, as the library does.
func keysIn(node *unstable.Node) (keys int) {
	for children := node.Children(); children.Next(); {
		child := children.Node()
		holdsValues := child.Kind == unstable.InlineTable || child.Kind == unstable.Array
		if child.Kind == unstable.Key || node.Kind == unstable.Array && holdsValues {
			keys++
		}
		keys += keysIn(child)
	}
	return keys
}

// depthOf counts the keys and lists on the longest way into a node.
func depthOf(node *unstable.Node) (depth int) {
	if node.Kind == unstable.Array {
		depth++
	}
	below := 0
	for children := node.Children(); children.Next(); {
		if children.Node().Kind == unstable.Key {
			depth++
		}
		below = max(below, depthOf(children.Node()))
	}
	return depth + below
}
