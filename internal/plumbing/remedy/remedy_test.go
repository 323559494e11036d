package remedy

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestAScopeReachesCommandsThroughAnyWrapping(t *testing.T) {
	inner := Errorf("%w: type %s, then %s", fs.ErrNotExist, Check, Promote.With("--run", "a b"))
	other := Errorf("or %s, %s or %s", Init, Import.With("FILE"), Export.Anywhere())
	err := fmt.Errorf("failed: %w", errors.Join(inner, other))

	got := Scope{Suite: "my suite.toml", Root: "r"}.Explain(err)

	want := "failed: file does not exist: type `digline check --suite 'my suite.toml' --root r`, " +
		"then `digline promote --run 'a b' --suite 'my suite.toml' --root r`\n" +
		"or `digline init`, `digline import FILE --root r` or `digline export`"
	if got != want || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %s", got)
	}
}

func TestAScopeIsAddedOnce(t *testing.T) {
	got := Scope{Suite: "b"}.Sprintf("%s %s", Check.In(Scope{Suite: "a"}), List)
	if want := "`digline check --suite a` `digline list --suite b`"; got != want {
		t.Errorf("got %s", got)
	}
}
