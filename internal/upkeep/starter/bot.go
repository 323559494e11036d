package starter

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Answer is the example's application. It stands in for a model by obeying a
// prompt to the letter: it picks the listed policy that shares most words with
// the question, and follows the prompt's two quoted instructions.
func Answer(prompt, question string) string {
	answer := cmp.Or(bestPolicy(prompt, question), quotedAfter(prompt, "If no policy fits, say"))
	return strings.TrimSpace(answer + " " + quotedAfter(prompt, "End every answer with"))
}

// retrieve leaves in a prompt only the policy that fits the question.
func retrieve(prompt, question string) string {
	var kept strings.Builder
	best := bestPolicy(prompt, question)
	for line := range strings.Lines(prompt) {
		if policy, listed := strings.CutPrefix(strings.TrimSpace(line), "- "); !listed || policy == best {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func bestPolicy(prompt, question string) (answer string) {
	asked, best := keywords(question), 0
	for line := range strings.Lines(prompt) {
		policy, listed := strings.CutPrefix(strings.TrimSpace(line), "- ")
		shared := slices.DeleteFunc(keywords(policy), func(word string) bool { return !slices.Contains(asked, word) })
		if listed && len(shared) > best {
			answer, best = policy, len(shared)
		}
	}
	return answer
}

func quotedAfter(prompt, instruction string) string {
	if match := regexp.MustCompile(instruction + ` "([^"]*)"`).FindStringSubmatch(prompt); match != nil {
		return match[1]
	}
	return ""
}

// keywords leaves out short words, which every sentence shares.
func keywords(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(all, func(word string) bool { return len(word) < 4 })
}
