package runner

import "github.com/digline/digline-go/internal/measuring/suite"

func rejectPromptfooSyntax(s *suite.Suite) error { return s.Mistakes() }
