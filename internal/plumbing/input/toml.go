package input

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/digline/digline-go/internal/plumbing/form"
	"github.com/digline/digline-go/record"
)

// maxTOMLMiB is small because the library takes hundreds of times the size of some files.
const maxTOMLMiB = 1

// TOML reads a whole file as one row. Values that JSON cannot hold, such as
// dates, come back as problems, and as text in the row.
func TOML(data []byte) (Row, []form.Problem, error) {
	if len(data) > maxTOMLMiB<<20 {
		return Row{}, nil, errorAt(0, "the file is larger than %d MiB: "+
			"keep long texts in files of their own, and a case's checks with the case", maxTOMLMiB)
	}
	text, err := Text(data)
	if err != nil {
		return Row{}, nil, err
	}
	if err := refuseManyKeys([]byte(text)); err != nil {
		return Row{}, nil, err
	}
	values := record.Object{}
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		if strings.Contains(err.Error(), "are nested more than") { // the library's own, higher limit
			return Row{}, nil, tooDeep(line)
		}
		fault := errorAt(line, "not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
		if strings.Contains(fault.Cause, "escape") {
			fault.Cause += "; put text that holds a backslash in 'single quotes'"
		}
		return Row{}, nil, withHint(fault, text)
	}
	places := sync.OnceValue(func() *place { return tomlPlaces([]byte(text)) })
	row := Row{Line: 1, Values: values}
	row.position = func(at form.Path) int64 { return places().find(at).offset }
	row.locate = func(at form.Path) int { return record.LineAt([]byte(text), row.position(at)) }
	var cleaner tomlCleaner
	if cleaner.clean(values, nil); cleaner.tooDeep != nil {
		return Row{}, nil, tooDeep(row.LineOf(cleaner.tooDeep))
	}
	return row, cleaner.problems, nil
}

type tomlCleaner struct {
	problems []form.Problem
	tooDeep  form.Path
}

func (c *tomlCleaner) clean(value any, at form.Path) any {
	switch value.(type) {
	case []any, record.Object:
		if len(at) >= record.MaxDepth {
			c.tooDeep = slices.Clone(at)
			return nil
		}
	}
	cause := "a date or time has no JSON form: put it in quotes"
	switch v := value.(type) {
	case string, bool, int64:
		return value
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return value
		}
		cause = "nan and inf have no JSON form: write a finite number"
	case []any:
		for i, item := range v {
			v[i] = c.clean(item, append(at, i))
		}
		return v
	case record.Object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			v[key] = c.clean(v[key], append(at, key))
		}
		return v
	}
	c.problems = append(c.problems, form.Problem{Path: slices.Clone(at), Message: cause})
	return fmt.Sprint(value)
}

// place is where a value is written, with the values inside it by key or index.
type place struct {
	offset int64
	inside map[any]*place
	// tables counts the [[headers]] of an array of tables.
	tables int
}

func (p *place) find(at form.Path) *place {
	for _, step := range at {
		if p.inside[step] == nil {
			break
		}
		p = p.inside[step]
	}
	return p
}

func (p *place) child(step any, node *unstable.Node) *place {
	if p.inside == nil {
		p.inside = map[any]*place{}
	}
	if p.inside[step] == nil {
		// Some kinds of node have no position of their own.
		p.inside[step] = &place{offset: max(p.offset, int64(node.Raw.Offset))}
	}
	return p.inside[step]
}

// descend follows a dotted key, which leads through the latest table of each array.
func (p *place) descend(node *unstable.Node) (*place, *unstable.Node) {
	var key *unstable.Node
	for keys := node.Key(); keys.Next(); {
		if p.tables > 0 && key != nil {
			p = p.inside[p.tables-1]
		}
		key = keys.Node()
		p = p.child(string(key.Data), key)
	}
	return p, key
}

func (p *place) add(node *unstable.Node) {
	switch node.Kind {
	case unstable.KeyValue:
		entry, _ := p.descend(node)
		entry.add(node.Value())
	case unstable.InlineTable:
		for entries := node.Children(); entries.Next(); {
			p.add(entries.Node())
		}
	case unstable.Array:
		for items := node.Children(); items.Next(); {
			p.child(len(p.inside), items.Node()).add(items.Node())
		}
	}
}

func tomlPlaces(valid []byte) *place {
	root := &place{}
	table := root
	var parser unstable.Parser
	for parser.Reset(valid); parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table, _ = root.descend(node)
		case unstable.ArrayTable:
			array, key := root.descend(node)
			table = array.child(array.tables, key)
			array.tables++
		default:
			table.add(node)
		}
	}
	return root
}
