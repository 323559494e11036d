package decision

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/digline/digline-go/internal/plumbing/input"
)

// readFrontMatter reads the keys that digline uses. A record whose id is a bare
// number or ULID is adrkit's, and is held to its schema; MADR requires nothing.
func (e *entry) readFrontMatter(row input.Row) {
	front := field{of: e, row: &row, value: row.Values}
	idField := front.get("id")
	written := idField.text()
	id, _ := parseRef(written)
	if id != "" && id != e.id {
		if !isDate(e.id) {
			idField.warn("id-differs-from-file", "id is %s, but the file is named as %s", id, e.id)
		}
		e.id = id
	}
	e.title = front.get("title").text()
	if status := front.get("status"); status.isSet() {
		e.readStatus(status.text(), status.line())
	}
	e.deciders = front.get("deciders").names()
	if e.deciders == nil {
		e.deciders = front.get("decision-makers").names()
	}
	e.readLinks(front)
	e.readAffects(front)
	e.readReview(front)
	if id != "" && consistsOf(written, ulidLetters) {
		e.validateSchema(front)
	}
}

func (e *entry) readLinks(front field) {
	for _, key := range []string{"supersedes", "supersededBy", "relatesTo"} {
		for _, item := range front.get(key).items() {
			for _, ref := range splitNames(item.text()) {
				id, valid := parseRef(ref)
				if !valid {
					item.fault("invalid-format", `%s is not a record's id, such as "0012"`, quote(ref))
					continue
				}
				if id != "" {
					ref = id
					e.links = append(e.links, link{key, id, item.line()})
				}
				if key == "supersededBy" {
					e.supersededBy = ref
				}
			}
		}
	}
}

func (e *entry) readAffects(front field) {
	const meant = "affects"
	list := front.get(meant)
	for key := range front.row.Values {
		mayBeMeant := list.value == nil && len(key) <= len(meant)+1
		if mayBeMeant && levenshtein.ComputeDistance(strings.ToLower(key), meant) == 1 {
			front.get(key).warn("affects-misspelled", "%s is not read (did you mean %q?)", quote(key), meant)
		}
	}
	for _, item := range list.items() {
		if !item.isTable(`a table such as {type: path, pattern: "src/**"}`) {
			continue
		}
		kind := item.get("type").required().choice("path", "package", "entity", "resource", "api", "data")
		written := item.get("pattern").required()
		pattern, negate := written.text(), item.get("negate").flag()
		if kind != "path" || pattern == "" {
			continue
		}
		warn := func(rule string, severity Severity, why string) {
			finding := written.finding(rule, severity)
			finding.Pattern = pattern
			e.report(finding, "the pattern %s %s", quote(pattern), why)
		}
		if globs, err := expand(pattern); err != nil {
			warn(ruleBadPattern, Warn, "matches nothing: "+err.Error())
		} else if item.get("repo").isSet() {
			warn("affects-other-repo", Info,
				"matches nothing: repo ties it to a repository by name; remove repo if that is this one")
		} else {
			e.affects = append(e.affects, affect{pattern, globs, negate})
			if reading := picomatchReads(pattern); reading != "" {
				warn("affects-not-portable", Info, "is matched as in bash, but adrkit reads "+reading)
			}
		}
	}
}

const ruleBadPattern = "affects-bad-pattern"

func (e *entry) readReview(front field) {
	r, review := &e.review, front.get("review")
	r.reviewBy = front.get("reviewBy").moment()
	r.started = !r.reviewBy.IsZero()
	_, isOtherToolsKey := review.value.(string)
	if isOtherToolsKey || !review.isTable("a table") {
		return
	}
	r.started = true
	r.tier = review.get("tier").choice("auto", "async", "arb")
	r.queuedAt = review.get("queuedAt").moment()
	r.escalatedAt, r.decidedAt = review.get("escalatedAt").moment(), review.get("decidedAt").moment()
	r.slaDays, r.quorum = review.get("slaDays").count(0), review.get("quorum").count(1)
	approvers := map[string]bool{}
	for _, name := range review.get("approvals").names() {
		approvers[strings.ToLower(name)] = true
	}
	r.approvals = len(approvers)
	for _, objection := range review.get("objections").items() {
		if objection.isTable("a table with by and summary") && objection.get("resolved").flag() {
			r.resolvedObjections++
		} else {
			r.openObjections++
		}
	}
	if r.tier == "auto" && strings.EqualFold(front.get("reversibility").text(), "one-way-door") {
		review.get("tier").fault(ruleOneWayDoor, "must not be auto for a one-way-door decision")
	}
	if e.status == Accepted && r.openObjections > 0 {
		review.get("objections").warn("accepted-with-objections", "accepted while an objection is unresolved")
	}
	if e.status == Accepted && r.quorum != nil && r.approvals < *r.quorum {
		review.get("quorum").warn("accepted-without-quorum", "accepted with %d of %d approvals", r.approvals, *r.quorum)
	}
}

func (e *entry) validateSchema(front field) {
	const shortestTitle, longestTitle = 3, 120
	title, status, deciders := front.get("title").required(), front.get("status").required(), front.get("deciders")
	front.get("date").required().moment()
	if n := utf8.RuneCountInString(e.title); n > 0 && (n < shortestTitle || n > longestTitle) {
		title.fault("invalid-size", "must have %d to %d characters, not %d", shortestTitle, longestTitle, n)
	}
	if _, isText := status.value.(string); isText && e.status == "" {
		status.choice(strings.Split(statusNames, ", ")...)
		e.status = Proposed
	}
	for _, name := range e.deciders {
		if !isIdentity(name) {
			deciders.fault("invalid-format",
				"holds %s, which is not an @handle, a team:slug or an email address", quote(name))
		}
	}
	if e.status == Superseded && e.supersededBy == "" {
		status.fault("superseded-requires-supersededBy", "is superseded, so supersededBy must name the successor")
	} else if e.status != Superseded && e.supersededBy != "" {
		status.fault("supersededBy-requires-superseded-status", "must be superseded, since supersededBy is set")
	}
	if e.status != Accepted {
		return
	}
	origin := front.get("provenance")
	if len(e.deciders) == 0 && !origin.get("importedFrom").isSet() {
		deciders.fault("accepted-requires-decider-unless-imported", "is required in an accepted record")
	}
	ratifier := origin.get("ratifiedBy")
	if !ratifier.isSet() && strings.HasPrefix(strings.ToLower(origin.get("authoredBy").text()), "agent") {
		ratifier.fault("agent-accepted-requires-ratifier",
			"must name the person who accepted a record that an agent wrote")
	}
}

func isIdentity(name string) bool {
	_, host, hasAt := strings.Cut(name, "@")
	team, isTeam := strings.CutPrefix(name, "team:")
	return !strings.ContainsAny(name, " \t\n") && (hasAt && host != "" || isTeam && team != "")
}
