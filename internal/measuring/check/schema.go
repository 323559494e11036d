package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

const (
	schemaAddress   = "digline:///schema"
	oppositeAddress = "digline:///opposite"
)

func readJSONSchema(d *draft) scorer {
	document := d.Values()["schema"]
	if _, isBoolean := document.(bool); isBoolean {
		d.identity["schema"] = d.Bool("schema", false)
	} else if d.data("schema") == nil {
		return nil
	}
	schema, err := compileSchema(document)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		address := strings.TrimPrefix(outside.URL, "digline:///")
		d.Problem("schema", "schema refers to %q, and digline loads no file or address: copy it into $defs", address)
	} else if err != nil {
		d.Problem("schema", "schema is not a valid JSON Schema: %s", schemaFault(err))
	}
	return pure(func(s subject) (outcome, error) {
		value, err := record.ParseValue([]byte(s.output), asRFC8259...)
		if errors.Is(err, record.ErrTooDeep) {
			return outcome{}, errAnswerTooDeep
		} else if err != nil {
			return outcome{}, errors.New(notJSON(s.output, err))
		}
		return validate(schema, value)
	})
}

// schemaFault puts a compiler's error on one line, without our own address for the schema.
func schemaFault(err error) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), schemaAddress, "")), " ")
}

func compileSchema(document any) (*budgetedSchema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	// The default loader reads files, which would change a check behind its id. The drafts are built in.
	compiler.UseLoader(nil)
	compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) {
		p, err := compileSchemaPattern(source)
		return schemaPattern{p}, err
	})
	// A copy, because withNumbers changes what it is given.
	own, err := record.ParseValue([]byte(record.Compact(document)))
	if err == nil {
		own, err = withNumbers(own)
	}
	if err == nil {
		err = compiler.AddResource(schemaAddress, own)
	}
	if err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaAddress)
	if err != nil {
		return nil, err
	}
	negation := record.Object{"not": record.Object{"$ref": schemaAddress}}
	if err := compiler.AddResource(oppositeAddress, negation); err != nil {
		return nil, err
	}
	opposite, err := compiler.Compile(oppositeAddress)
	if err != nil {
		return nil, err
	}
	return withBudget(schema, opposite), refuseEndless(schema)
}

// withNumbers replaces each integer too long for an int64 by one that the validator knows.
func withNumbers(value any) (_ any, err error) {
	switch v := value.(type) {
	case record.BigInt:
		if _, ok := record.Number(v); !ok {
			return nil, errors.New("a number is out of range")
		}
		return json.Number(v), nil
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = withNumbers(v[i])
		}
	case record.Object:
		for key, item := range v {
			v[key], err = withNumbers(item)
			if err != nil {
				break
			}
		}
	}
	return value, err
}

// schemaPattern gives the validator our patterns. Its interface has no room for
// an error, and "no match" could pass an answer, so a failed search panics out to budgetedSchema.run.
type schemaPattern struct{ *pattern }

// abandoned is the panic that ends a validation from within.
type abandoned struct{ err error }

func (p schemaPattern) String() string { return p.source }

func (p schemaPattern) MatchString(text string) bool {
	found, err := p.search(text)
	if err != nil {
		panic(abandoned{err})
	}
	return found
}

func validate(schema *budgetedSchema, value any) (outcome, error) {
	value, err := withNumbers(value)
	if err != nil {
		return outcome{}, fmt.Errorf("the answer cannot be validated: %w", err)
	}
	conforms, failure, err := schema.validate(value)
	switch {
	case err != nil:
		return outcome{}, err
	case conforms:
		return outcome{score: 1, reason: "conforms to the schema"}, nil
	case failure == nil:
		return outcome{reason: "breaks the schema, and has too many values to say where"}, nil
	}
	broken := brokenKeywords(nil, failure)
	slices.Sort(broken)
	return outcome{reason: "breaks the schema at " + words.Line(words.Some(slices.Compact(broken)))}, nil
}

// brokenKeywords names places in the schema, not in the answer, whose keys are its text too.
func brokenKeywords(places []string, failure *jsonschema.ValidationError) []string {
	_, isPropertyNames := failure.ErrorKind.(*kind.PropertyNames)
	if len(failure.Causes) > 0 && !isPropertyNames {
		for _, cause := range failure.Causes {
			places = brokenKeywords(places, cause)
		}
		return places
	}
	_, pointer, _ := strings.Cut(failure.SchemaURL, "#")
	place := strings.Join(append([]string{"#" + pointer}, failure.ErrorKind.KeywordPath()...), "/")
	switch detail := failure.ErrorKind.(type) {
	case *kind.Required:
		place += " (missing " + words.Some(detail.Missing) + ")"
	case *kind.Type:
		place += " (" + detail.Got + ", not " + strings.Join(detail.Want, " or ") + ")"
	}
	return append(places, place)
}
