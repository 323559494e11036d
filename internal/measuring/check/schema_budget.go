package check

import (
	"errors"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/digline/digline-go/record"
)

const (
	// spareSteps is how often references may be followed beyond once for each value.
	spareSteps = 100_000
	// explanationRoom bounds the places that an explanation visits, times their depth:
	// each of the validator's errors holds the whole path to its value.
	explanationRoom = 2_000_000
	// errorWeight is the rest of an error, in steps of a path.
	errorWeight = 10
)

var errTooManySteps = errors.New(`the schema's alternatives multiply at each level of this answer: ` +
	`choose among them with "if" and "then"`)

type violation = jsonschema.ValidationError

// budgetedSchema counts the references that a validation follows. The validator
// tries every alternative of a recursive schema at every level, so an answer of
// a hundred bytes could otherwise take all memory.
type budgetedSchema struct {
	// opposite is "not" around schema. Under it the validator keeps no details and stops early.
	schema, opposite *jsonschema.Schema
	references       int

	// The validator hands its hooks no state, so validations that count take turns.
	turn sync.Mutex
	left int
}

// withBudget counts in the place of a format, the one hook that precedes a reference in every draft.
func withBudget(schema, opposite *jsonschema.Schema) *budgetedSchema {
	b := &budgetedSchema{schema: schema, opposite: opposite}
	for _, s := range reachable(schema) {
		if s.Ref == nil && s.DynamicRef == nil && s.RecursiveRef == nil {
			continue
		}
		b.references++
		own := jsonschema.Format{Validate: func(any) error { return nil }}
		if s.Format != nil {
			own = *s.Format
		}
		s.Format = &jsonschema.Format{Name: own.Name, Validate: func(value any) error {
			b.left--
			if b.left < 0 {
				panic(abandoned{errTooManySteps})
			}
			return own.Validate(value)
		}}
	}
	return b
}

// validate gives no failure for a value that is too large to explain. The detailed
// validation comes first, since the steps of the other vary with the order of a map.
func (b *budgetedSchema) validate(value any) (conforms bool, failure *violation, err error) {
	values, depth := extent(value)
	places, due := explanationRoom/(depth+errorWeight), b.references*values
	if values <= places {
		failure, err = b.run(b.schema, value, places)
		if hadRoom := 2*due <= places; hadRoom || !errors.Is(err, errTooManySteps) {
			return failure == nil, failure, err
		}
	}
	denied, err := b.run(b.opposite, value, spareSteps+due)
	return denied != nil, nil, err
}

func (b *budgetedSchema) run(schema *jsonschema.Schema, value any, steps int) (failure *violation, err error) {
	if b.references > 0 {
		b.turn.Lock()
		defer b.turn.Unlock()
		b.left = steps
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abandoned:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	failure, _ = errors.AsType[*violation](schema.Validate(value))
	return failure, nil
}

// extent counts an object's keys too, since they can be validated as values.
func extent(value any) (values, depth int) {
	add := func(item any) {
		inside, below := extent(item)
		values, depth = values+inside, max(depth, below+1)
	}
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			add(item)
		}
	case record.Object:
		values = len(v)
		for _, item := range v {
			add(item)
		}
	}
	return values + 1, depth
}
