package gate

// ExitAlone is Exit for a reading that needs no baseline: lacking one is then no fault.
func (r *Result) ExitAlone() Exit {
	if exit := r.Exit(); exit != Unjudged || r.Baseline != nil || len(r.Causes()) > 1 {
		return exit
	}
	return Fine
}
