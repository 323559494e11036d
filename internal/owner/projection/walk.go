package projection

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/digline/digline-go/internal/owner/names"
	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/ledger"
	"github.com/digline/digline-go/record"
)

// Mint gives the token of a text.
type Mint func(kind names.Kind, text string) string

// pass is one walk over a document. Without mint it changes nothing, and
// refuses whatever it would have had to change.
type pass struct {
	mint Mint
	// field is the one being walked, and err the first refusal.
	field string
	err   error
}

func (p *pass) refuse(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%s %s", p.field, fmt.Sprintf(format, args...))
	}
}

func (p *pass) walk(v reflect.Value, field string) {
	c, classified := classes()[field]
	p.field = field
	switch kind := v.Kind(); {
	case v.IsZero() || p.err != nil:
	case v.Type() == reflect.TypeFor[record.Unknown]():
		unknown := record.Metadata(v.Bytes()).Object()
		keys := words.Some(slices.Sorted(maps.Keys(unknown)))
		p.refuse("has a key that is not classified as clear, token or dropped: %s", words.Clip(keys, 80))
	case c.dropped:
		if isEmpty := (kind == reflect.Map || kind == reflect.Slice) && v.Len() == 0; p.mint == nil && !isEmpty {
			p.refuse("is not empty")
		}
		v.SetZero()
	case c.object != nil:
		p.object(v, c)
	case kind == reflect.String && classified:
		v.SetString(p.text(c, v.String()))
	case kind == reflect.Pointer:
		p.walk(v.Elem(), field)
	case kind == reflect.Slice:
		for i := range v.Len() {
			p.walk(v.Index(i), field)
		}
	case kind == reflect.Map:
		p.entries(v, field)
	case kind == reflect.Struct:
		for member, value := range v.Fields() {
			p.walk(value, v.Type().Name()+"."+member.Name)
		}
	case !v.CanInt() && !v.CanFloat() && kind != reflect.Bool:
		p.refuse("is not classified as clear, token or dropped")
	}
}

func (p *pass) entries(v reflect.Value, field string) {
	walked := func(held reflect.Value, field string) reflect.Value {
		settable := reflect.New(held.Type()).Elem()
		settable.Set(held)
		p.walk(settable, field)
		return settable
	}
	projected := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		projected.SetMapIndex(walked(key, field+keySuffix), walked(value, field))
	}
	v.Set(projected)
}

func (p *pass) object(v reflect.Value, c class) {
	project := func(object record.Object) record.Object {
		projected := make(record.Object, len(object))
		for key, value := range object {
			if key, value, kept := c.object(p, key, value); kept {
				projected[key] = value
			} else if p.mint == nil {
				p.refuse("holds text")
			}
		}
		return projected
	}
	switch held := v.Addr().Interface().(type) {
	case *record.Metadata:
		*held = record.NewMetadata(project(held.Object()))
	case *record.Values:
		*held = project(*held)
	}
}

func (p *pass) text(c class, text string) string {
	switch {
	case c.clear != nil && c.clear(text):
	case c.kind == "":
		p.refuse("holds %q, which is not a value that may be exported", words.Clip(text, 40))
	case p.mint != nil:
		return p.mint(c.kind, text)
	case !ledger.IsToken(text):
		p.refuse("holds text in place of a token")
	}
	return text
}
