package suite

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/digline/digline-go/internal/measuring/check"
	"github.com/digline/digline-go/internal/measuring/watch"
	"github.com/digline/digline-go/internal/plumbing/form"
)

func (l *loader) readWatch() {
	for i, name := range oneOrMany(l.settings, "watch_env") {
		if name == "" || strings.ContainsAny(name, "=$*{ ") {
			l.settings.ProblemAt(form.Path{"watch_env", i},
				`watch_env: %q is not the name of a variable, such as "MODEL"`, name)
		}
		l.WatchEnv = append(l.WatchEnv, name)
	}

	written := oneOrMany(l.settings, "watch")
	if written == nil {
		return
	}
	l.Watch = []string{}
	for i, text := range written {
		pattern, err := l.pattern(text)
		if err != nil {
			l.settings.ProblemAt(form.Path{"watch", i}, "watch: %q %v", text, err)
			continue
		}
		if i == 0 && watch.IsExclusion(pattern) {
			l.Watch = append(l.Watch, watch.Everything)
		}
		l.Watch = append(l.Watch, pattern)
	}
	l.Watch = slices.Compact(l.Watch)
}

// GraderPatterns gives the files key of a command check or judge as patterns from the top.
func (s *Suite) GraderPatterns(program *check.Program) (patterns []string, err error) {
	for _, text := range program.Files {
		pattern, err := s.pattern(text)
		if err != nil {
			return nil, errors.New(text + " " + err.Error())
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// pattern turns a pattern that is written in the suite's folder into one from the top.
func (s *Suite) pattern(written string) (string, error) {
	text, excludes := strings.CutPrefix(written, "!")
	pattern, err := resolve(watch.Literal(s.Dir), text)
	if err != nil {
		return "", err
	}
	if !doublestar.ValidatePattern(pattern) {
		return "", errors.New("is not a valid pattern: close each [ and {")
	}
	// A plain name may be a file or a folder, and "name/**" matches both.
	last := text[strings.LastIndexAny(text, `/\`)+1:]
	if !strings.ContainsAny(last, "*?") && path.Base(pattern) != watch.Everything {
		pattern = path.Join(pattern, watch.Everything)
	}
	switch {
	case excludes:
		return "!" + pattern, nil
	case watch.IsExclusion(pattern):
		return `\` + pattern, nil
	}
	return pattern, nil
}
