package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// refuseEndless refuses a schema that reaches itself without going down into
// the value. The validator takes that for a mismatch, which "not" or "if" turns into a pass.
func refuseEndless(root *jsonschema.Schema) error {
	all := reachable(root)
	onPath := map[*jsonschema.Schema]bool{} // false once it is known to end
	var follow func(*jsonschema.Schema) error
	follow = func(s *jsonschema.Schema) error {
		if open, seen := onPath[s]; open {
			return fmt.Errorf("%s refers to itself without end", s.Location)
		} else if seen {
			return nil
		}
		onPath[s] = true
		for _, next := range append(sameValueSchemas(s), dynamicTargets(s, all)...) {
			if err := follow(next); err != nil {
				return err
			}
		}
		onPath[s] = false
		return nil
	}
	for _, s := range all {
		if err := follow(s); err != nil {
			return err
		}
	}
	return nil
}

func reachable(root *jsonschema.Schema) []*jsonschema.Schema {
	all, seen := []*jsonschema.Schema{root}, map[*jsonschema.Schema]bool{root: true}
	for i := 0; i < len(all); i++ {
		for _, next := range append(sameValueSchemas(all[i]), innerValueSchemas(all[i])...) {
			if !seen[next] {
				all, seen[next] = append(all, next), true
			}
		}
	}
	return all
}

// dynamicTargets lists where else a dynamic reference of s may lead.
func dynamicTargets(s *jsonschema.Schema, all []*jsonschema.Schema) []*jsonschema.Schema {
	if s.DynamicRef == nil && s.RecursiveRef == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(all), func(other *jsonschema.Schema) bool {
		byName := s.DynamicRef != nil && s.DynamicRef.Anchor != "" && s.DynamicRef.Anchor == other.DynamicAnchor
		return !byName && (s.RecursiveRef == nil || !other.RecursiveAnchor)
	})
}

func sameValueSchemas(s *jsonschema.Schema) []*jsonschema.Schema {
	places := append([]any{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else, s.AllOf, s.AnyOf, s.OneOf,
		slices.Collect(maps.Values(s.DependentSchemas))}, slices.Collect(maps.Values(s.Dependencies))...)
	if s.DynamicRef != nil {
		places = append(places, s.DynamicRef.Ref)
	}
	return schemasIn(places...)
}

func innerValueSchemas(s *jsonschema.Schema) []*jsonschema.Schema {
	return schemasIn(slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.PatternProperties)),
		s.PropertyNames, s.AdditionalProperties, s.UnevaluatedProperties,
		s.Contains, s.Items, s.AdditionalItems, s.PrefixItems, s.Items2020, s.UnevaluatedItems)
}

func schemasIn(places ...any) (schemas []*jsonschema.Schema) {
	for _, place := range places {
		switch held := place.(type) {
		case *jsonschema.Schema:
			if held != nil {
				schemas = append(schemas, held)
			}
		case []*jsonschema.Schema:
			schemas = append(schemas, held...)
		}
	}
	return schemas
}
