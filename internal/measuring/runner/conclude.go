package runner

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// shared gives the one copy of a configuration that answers keep reporting.
func (x *execution) shared(config record.Values) record.Values {
	if len(config) == 0 {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if !sameConfig(x.reported, config) {
		x.reported, x.redacted = config, redactObject(x.Secrets, config)
	}
	return x.redacted
}

func sameConfig(a, b record.Values) bool { return maps.EqualFunc(a, b, sameSetting) }

func sameSetting(a, b any) bool { return reflect.DeepEqual(a, b) }

// differences names the settings in which two configurations differ.
func differences(a, b record.Values) []string {
	either := record.Values{}
	maps.Copy(either, a)
	maps.Copy(either, b)
	maps.DeleteFunc(either, func(key string, _ any) bool { return sameSetting(a[key], b[key]) })
	return slices.Sorted(maps.Keys(either))
}

// holdToFirstConfig errors each case that another system answered than the one
// that answered first. First is in suite order, so that timing decides nothing.
func holdToFirstConfig(active []activeCase, results []record.Case) record.Values {
	var first record.Values
	for i := range active {
		for _, config := range active[i].configs {
			if first == nil {
				first = config
			}
			if !sameConfig(first, config) {
				changed := strings.Join(differences(first, config), ", ")
				reason := "the target's configuration changed during the run: " + changed
				results[i].Verdicts, results[i].Responses = errored(active[i].rules, reason), nil
				results[i].ErrorKind = record.ErrorShape
			}
		}
	}
	return first
}

// reconcile gives each case one result, in order, with exactly one verdict for
// each check that it was asked. What is missing or surplus becomes an error.
func reconcile(s *suite.Suite, cases []suite.Case, found []record.Case) []record.Case {
	byID := make(map[string]*record.Case, len(found))
	for i := range found {
		byID[found[i].ID] = &found[i]
	}
	results := make([]record.Case, len(cases))
	for i := range cases {
		results[i] = blank(&cases[i])
		if results[i].Suspended {
			continue
		}
		if result := byID[cases[i].ID]; result != nil && !result.Suspended {
			results[i] = *result
		}
		rules := s.RulesFor(&cases[i])
		if slices.EqualFunc(rules, results[i].Verdicts, isVerdictOf) {
			continue
		}
		results[i].Verdicts = errored(rules, "the case's verdicts are not those of its checks")
		for j := range rules {
			results[i].Verdicts[j].Metadata = record.NewMetadata(record.Object{"unreconciled": true})
		}
	}
	return results
}

func isVerdictOf(rule *check.Rule, v record.Verdict) bool { return rule.ID == v.AssertionID }

func aggregate(s *suite.Suite, results []record.Case) []record.Verdict {
	verdicts := make([]record.Verdict, len(s.Aggregates))
	if len(verdicts) > 0 {
		population := check.NewPopulation(results, s.Labels(), s.Groups())
		for i, metric := range s.Aggregates {
			verdicts[i] = metric.Verdict(population)
		}
	}
	return verdicts
}
