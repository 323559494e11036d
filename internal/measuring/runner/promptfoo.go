package runner

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/digline/digline-go/internal/measuring/suite"
)

// rejectPromptfooSyntax refuses what other tools read as a variable or a check, and a run would pass over in silence.
func rejectPromptfooSyntax(s *suite.Suite) error {
	if c := caseWith(s, "__expected", "__expected1"); c != nil {
		return fmt.Errorf("%s:%d: __expected is a check in promptfoo, and would be only a variable here: write it as an assertion, or name the column expected", c.File, c.Line)
	}
	if p := s.Target.Provider; p != nil {
		return cmp.Or(refuseDoubleBraces(s, p.PromptFile, p.Prompt), refuseDoubleBraces(s, cmp.Or(p.SystemFile, s.Path), p.System))
	}
	return nil
}

func refuseDoubleBraces(s *suite.Suite, file, template string) error {
	doubled := regexp.MustCompile(`\{\{ *(\w+) *\}\}`).FindAllStringSubmatch(template, -1)
	if doubled == nil {
		return nil
	}
	isVariable := map[string]bool{}
	for i := range s.Cases {
		for name := range s.Cases[i].Vars {
			isVariable[name] = true
		}
	}
	for _, found := range doubled {
		if isVariable[found[1]] {
			return fmt.Errorf("%s: a variable takes single braces and no spaces: write {%s} for %s", file, found[1], found[0])
		}
	}
	return nil
}

// caseWith gives the first case that has one of the variables, or nil.
func caseWith(s *suite.Suite, variables ...string) *suite.Case {
	for i := range s.Cases {
		for _, name := range variables {
			if _, has := s.Cases[i].Vars[name]; has {
				return &s.Cases[i]
			}
		}
	}
	return nil
}
