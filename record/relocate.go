package record

import (
	"path"
	"strings"
)

// Relocate gives a recorded path or pattern as it is once the folder that held
// the store has been moved or copied to root.
func (p *Provenance) Relocate(recorded, root string) string {
	if excluded, isExclusion := strings.CutPrefix(recorded, "!"); isExclusion {
		return "!" + p.Relocate(excluded, root)
	}
	below, inside := strings.CutPrefix(recorded, p.Root+"/")
	if !inside && p.Root != "" {
		return recorded
	}
	return path.Join(root, below)
}

// Relocated gives p with its paths as they are for the suite at suitePath, whose store is in
// the folder root. They change only if the suite was moved or copied together with its store.
func (p *Provenance) Relocated(root, suitePath string) *Provenance {
	if path.Clean(p.Root) == path.Clean(root) || p.Relocate(p.SuitePath, root) != suitePath {
		return p
	}
	relocate := func(recorded string) string { return p.Relocate(recorded, root) }
	moved := *p
	moved.Root, moved.SuitePath = root, suitePath
	moved.Watch = mapAll(p.Watch, relocate)
	moved.Unmatched = mapAll(p.Unmatched, relocate)
	moved.Named = mapAll(p.Named, relocate)
	moved.Logs = mapKeys(p.Logs, relocate)
	moved.Instruments = make(map[string]Instrument, len(p.Instruments))
	for id, grader := range p.Instruments {
		grader.Files = mapKeys(grader.Files, relocate)
		moved.Instruments[id] = grader
	}
	return &moved
}

func mapAll(paths []string, change func(string) string) (changed []string) {
	for _, name := range paths {
		changed = append(changed, change(name))
	}
	return changed
}

func mapKeys[V any](byPath map[string]V, change func(string) string) map[string]V {
	changed := make(map[string]V, len(byPath))
	for name, value := range byPath {
		changed[change(name)] = value
	}
	return changed
}
