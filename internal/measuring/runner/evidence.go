package runner

import (
	"maps"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/record"
)

func (j *Job) openEvidence() {
	if j.draft.Tree.ReadsEvidence() {
		j.engine.library = j.project.Evidence().Library()
	}
}

func (in *graderCalls) Evidence(choice *check.EvidenceChoice, query string) ([]check.EvidenceUnit, error) {
	return in.library.Evidence(choice, query)
}

// recordEvidence puts into the run what its judges read, so that two documents alone show which rule changed.
func (j *Job) recordEvidence() error {
	if j.engine.library == nil {
		return nil
	}
	used, err := j.engine.library.Used(j.draft.Run.Results)
	for id, unit := range used {
		unit.Text = new(redactText(j.engine.Secrets, *unit.Text))
		used[id] = unit
	}
	j.draft.Run.Provenance.Evidence = used
	return err
}

func evidenceOf(shards []shard) map[string]record.Artifact {
	all := map[string]record.Artifact{}
	for _, s := range shards {
		maps.Copy(all, s.Provenance.Evidence)
	}
	return all
}
