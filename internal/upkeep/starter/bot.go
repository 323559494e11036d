package starter

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Answer is the example's application. It stands in for a model by obeying a
// prompt to the letter: it picks the listed policy that shares most words with
// the question, and follows the prompt's two quoted instructions.
func Answer(prompt, question string) string {
	answer, best := quotedAfter(prompt, "If no policy fits, say"), 0
	asked := keywords(question)
	for line := range strings.Lines(prompt) {
		policy, listed := strings.CutPrefix(strings.TrimSpace(line), "- ")
		shared := slices.DeleteFunc(keywords(policy), func(word string) bool { return !slices.Contains(asked, word) })
		if listed && len(shared) > best {
			answer, best = policy, len(shared)
		}
	}
	return strings.TrimSpace(answer + " " + quotedAfter(prompt, "End every answer with"))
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
