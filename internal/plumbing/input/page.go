package input

import "strings"

// Page is a Markdown file.
type Page struct {
	// Text is the whole file, and Body what follows its front matter.
	Text, Body string
	// Front is the YAML front matter, with no values when there is none.
	Front Row
}

// ReadPage reads Markdown that may start with YAML between lines of "---".
func ReadPage(data []byte) (page Page, err error) {
	page.Text, err = Text(data)
	if err != nil {
		return Page{}, err
	}
	page.Body = page.Text
	first, rest, _ := strings.Cut(strings.TrimLeft(page.Text, " \t\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return page, nil
	}
	start := len(page.Text) - len(rest)
	end := start
	for line := range strings.Lines(rest) {
		if fence := strings.TrimRight(line, " \t\n"); fence == "---" || fence == "..." {
			page.Body = page.Text[end+len(line):]
			page.Front, err = frontMatter(strings.Count(page.Text[:start], "\n"), page.Text[start:end])
			return page, err
		}
		end += len(line)
	}
	return page, errorAt(1, "the front matter never ends: close it with a line of ---")
}

func frontMatter(linesAbove int, text string) (front Row, err error) {
	inPlace := strings.NewReader(strings.Repeat("\n", linesAbove) + text)
	stopped := readYAML(inPlace, Layout{}, func(row Row, fault error) bool {
		front, err = row, fault
		return false
	})
	if stopped != nil {
		return front, stopped
	}
	return front, err
}
