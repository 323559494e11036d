package project

import "github.com/digline/digline-go/gitstore/repo"

// maxSourceBytes is larger than any file that a person wrote by hand.
const maxSourceBytes = 1 << 20

// Sources gives the path and text of each input that may be code.
func (t *Tree) Sources(yield func(path string, text []byte) bool) {
	inputs, _ := t.Inputs() // no run starts without them
	for _, input := range inputs {
		text, err := repo.ReadFile(t.Files, input.Path, maxSourceBytes) // data, or a submodule, is passed over
		if err == nil && !yield(input.Path, text) {
			return
		}
	}
}
