package main

import "fmt"

const (
	noReviewedAnswers = "it belongs to the Python digline's reviewed_answer cases, which are not built here"
	noRecorder        = "the Python digline's recorder is not built here; " +
		"`digline capture` elects cases from your application's log"
)

// unbuilt holds what users of the Python digline and of promptfoo will type, and what to do instead.
var unbuilt = map[string]string{
	"digline promote --exclude": "to leave a case out, remove or suspend it, " +
		"then type `digline check` and `digline promote`",
	"digline promote --accept-contradiction": noReviewedAnswers,
	"digline promote --by":                   "the approver is the commit's author, or its signer",
	"digline explain --show-held-out":        noReviewedAnswers,
	"digline rejudge --reviewed":             noReviewedAnswers,
	"digline view --allow-record":            noRecorder,
	"digline record":                         noRecorder,
	"digline suggest":                        "to start a suite, type `digline init`",
	"digline where": "runs and baselines are in the nearest .digline folder; " +
		"type `digline list`",
	"digline eval": "to run the suite and compare it with the baseline, type `digline check`",
}

// unbuiltError refuses a line of unbuilt. The help page has nothing to add to it.
type unbuiltError string

func (typed unbuiltError) Error() string {
	return fmt.Sprintf("`%s` is not available: %s", string(typed), unbuilt[string(typed)])
}
