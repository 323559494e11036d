package report

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// OutputVersion changes when a key of the JSON output is removed or changes its meaning.
const OutputVersion = 6

// JSON writes a value as every --json does.
func JSON(w io.Writer, value any) error {
	options := json.JoinOptions(json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err := json.MarshalWrite(w, value, options); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}
