package project

import "github.com/digline/digline-go/record"

// IsCurrent reports whether a run, whole or not, was made with the files as they are now.
func (p *Project) IsCurrent(run *record.Run) bool {
	tree, err := p.TreeWithoutCases()
	if err != nil {
		return false
	}
	inputs, errInputs := tree.Inputs()
	local, errLocal := p.Local()
	return errInputs == nil && errLocal == nil &&
		run.InputsDigest() == inputs.Digest() && len(run.Provenance.Local.Changed(local)) == 0
}
