package decision

import (
	"slices"
	"strings"
)

// node is a run of segments that some patterns start with.
type node struct {
	segment  string
	children map[string]*node
	// wild holds the children with wildcards, by text that a name must contain.
	wild         map[string][]*node
	literalSizes []int
	deep         *node // the child "**"
	ends         []*[]string
	lastVisit    int
}

// matchAll gives, for each pattern of the records, the files that it matches, in their order.
// The patterns share one tree of path segments, so a file costs the same however many there are.
func matchAll(entries []*entry, files []string) map[string]*[]string {
	var root node
	matches := make(map[string]*[]string, len(entries))
	for _, e := range entries {
		for _, a := range e.affects {
			if matches[a.pattern] == nil {
				matches[a.pattern] = root.add(a.globs)
			}
		}
	}
	var w walk
	for _, file := range files {
		for _, n := range w.follow(&root, file) {
			for _, matched := range n.ends {
				if len(*matched) == 0 || (*matched)[len(*matched)-1] != file {
					*matched = append(*matched, file)
				}
			}
		}
	}
	return matches
}

// add gives the list that will hold the files which any of the globs matches.
func (n *node) add(globs []string) *[]string {
	matched := new([]string)
	for _, glob := range globs {
		end := n
		for segment := range strings.SplitSeq(glob, "/") {
			end = end.child(segment)
		}
		end.ends = append(end.ends, matched)
	}
	return matched
}

func (n *node) child(segment string) *node {
	if segment == "**" {
		if n.deep == nil {
			n.deep = &node{segment: segment}
		}
		return n.deep
	}
	if child := n.children[segment]; child != nil {
		return child
	}
	child := &node{segment: segment}
	if n.children == nil {
		n.children, n.wild = map[string]*node{}, map[string][]*node{}
	}
	n.children[segment] = child
	if isLiteral(segment) {
		return child
	}
	literal := longestLiteral(segment)
	n.wild[literal] = append(n.wild[literal], child)
	if !slices.Contains(n.literalSizes, len(literal)) {
		n.literalSizes = append(n.literalSizes, len(literal))
	}
	return child
}

// longestLiteral is the longest plain text in a segment, up to its first bracket or
// from its last, which every name that it matches must contain.
func longestLiteral(segment string) (literal string) {
	if first := strings.IndexAny(segment, `[(\`); first >= 0 {
		segment = segment[:first] + "*" + segment[strings.LastIndexAny(segment, `[]()\`)+1:]
	}
	isWildcard := func(r rune) bool { return strings.ContainsRune(groupKinds, r) }
	for run := range strings.FieldsFuncSeq(segment, isWildcard) {
		if len(run) > len(literal) {
			literal = run
		}
	}
	return literal
}

// walk follows a path through the tree, along every branch that fits.
type walk struct {
	here, next []*node
	visit      int
}

func (w *walk) follow(root *node, file string) []*node {
	w.advance()
	w.enter(root)
	for name := range strings.SplitSeq(file, "/") {
		w.advance()
		for _, n := range w.here {
			w.leave(n, name)
		}
	}
	return w.next
}

func (w *walk) advance() {
	w.here, w.next = w.next, w.here[:0]
	w.visit++
}

func (w *walk) enter(n *node) {
	for ; n != nil && n.lastVisit != w.visit; n = n.deep {
		n.lastVisit = w.visit
		w.next = append(w.next, n)
	}
}

func (w *walk) leave(n *node, name string) {
	if n.segment == "**" && !strings.HasPrefix(name, ".") {
		w.enter(n)
	}
	w.enter(n.children[name])
	for _, size := range n.literalSizes {
		for start := 0; start+size <= len(name) && (size > 0 || start == 0); start++ {
			for _, child := range n.wild[name[start:start+size]] {
				if matchesName(child.segment, name) {
					w.enter(child)
				}
			}
		}
	}
}
