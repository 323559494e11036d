package decision

import (
	"slices"
	"strings"
)

// matcher is the one place where patterns meet files. It holds all patterns in
// one tree of path segments, so a file costs the same however many there are.
type matcher struct {
	root  node
	fired map[string]*[]string
}

// node is a run of segments that some patterns start with.
type node struct {
	segment  string
	children map[string]*node
	// wild holds the children with wildcards, by text that a name must contain.
	wild      map[string][]*node
	clueSizes []int
	deep      *node // the child "**"
	ends      []*[]string
	lastVisit int
}

// fire gives, for each pattern of the records, the files that it matches, in their order.
func fire(entries []*entry, files []string) map[string]*[]string {
	m := matcher{fired: make(map[string]*[]string, len(entries))}
	for _, e := range entries {
		for _, a := range e.affects {
			m.add(a)
		}
	}
	var w walk
	for _, file := range files {
		for _, n := range w.follow(&m.root, file) {
			for _, matched := range n.ends {
				if len(*matched) == 0 || (*matched)[len(*matched)-1] != file {
					*matched = append(*matched, file)
				}
			}
		}
	}
	return m.fired
}

func (m *matcher) add(a affect) {
	if m.fired[a.pattern] != nil {
		return
	}
	matched := new([]string)
	m.fired[a.pattern] = matched
	for _, glob := range a.globs {
		n := &m.root
		for segment := range strings.SplitSeq(glob, "/") {
			n = n.child(segment)
		}
		n.ends = append(n.ends, matched)
	}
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
		n.children = map[string]*node{}
	}
	n.children[segment] = child
	if isLiteral(segment) {
		return child
	}
	if n.wild == nil {
		n.wild = map[string][]*node{}
	}
	clue := clueOf(segment)
	n.wild[clue] = append(n.wild[clue], child)
	if !slices.Contains(n.clueSizes, len(clue)) {
		n.clueSizes = append(n.clueSizes, len(clue))
	}
	return child
}

// clueOf is the longest plain text in a segment, up to its first bracket or
// from its last, which every name that it matches must contain.
func clueOf(segment string) (clue string) {
	if first := strings.IndexAny(segment, `[(\`); first >= 0 {
		segment = segment[:first] + "*" + segment[strings.LastIndexAny(segment, `[]()\`)+1:]
	}
	for run := range strings.FieldsFuncSeq(segment, func(r rune) bool { return strings.ContainsRune(groupKinds, r) }) {
		if len(run) > len(clue) {
			clue = run
		}
	}
	return clue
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
	for _, size := range n.clueSizes {
		for start := 0; start+size <= len(name) && (size > 0 || start == 0); start++ {
			for _, child := range n.wild[name[start:start+size]] {
				if matchesName(child.segment, name) {
					w.enter(child)
				}
			}
		}
	}
}
