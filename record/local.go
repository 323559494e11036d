package record

import (
	"maps"
	"slices"
)

// Local holds a digest of each input that no commit holds: an ignored file or
// pattern by its path, and a variable as "$NAME". It never enters a baseline.
type Local map[string]string

// Output stands in Local for a file that the run itself wrote, so that its content decides nothing.
const Output = "output"

// Changed lists what was added, removed or edited since a run recorded l.
func (l Local) Changed(now Local) []string {
	either := Local{}
	maps.Copy(either, l)
	maps.Copy(either, now)
	maps.DeleteFunc(either, func(name, _ string) bool { return l[name] == now[name] || l[name] == Output })
	return slices.Sorted(maps.Keys(either))
}
