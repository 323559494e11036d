package words

import "testing"

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"plain é":         "plain é",
		"a\n::error::b":   `a\n::error::b`,
		"\x1b[31mred":     `\x1b[31mred`,
		"a\u202eb":        `a\u202eb`,
		"x ##[error]boom": `x ##\[error]boom`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) is %q, want %q", text, got, want)
		}
	}
}

func TestShellWord(t *testing.T) {
	for text, want := range map[string]string{"a/b.toml": "a/b.toml", "": "''", "it's $HOME": `'it'\''s $HOME'`} {
		if got := ShellWord(text); got != want {
			t.Errorf("ShellWord(%q) is %s, want %s", text, got, want)
		}
	}
}
