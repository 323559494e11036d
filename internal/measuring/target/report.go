package target

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/secret"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// This file reads what an application reports about a call. Its errors become
// causes, so they quote nothing that the application sent.

func wrongType(value any, wanted string) error {
	found := "a number"
	switch v := value.(type) {
	case nil:
		found = "null"
	case bool:
		found = "a boolean"
	case string:
		found = "a string"
	case rawJSON:
		found = "an object"
		if v.isArray() {
			found = "an array"
		}
	}
	return fmt.Errorf("expected %s, found %s", wanted, found)
}

// objectOf refuses all but an object whose keys are among those allowed.
func objectOf(value any, allowed ...string) (record.Object, error) {
	object, _ := value.(rawJSON)
	if !object.isObject() {
		return nil, wrongType(value, "an object")
	}
	fields := record.Object{}
	for key, member := range object.members() {
		if !slices.Contains(allowed, key) {
			return nil, fmt.Errorf("a key is not one of %s", strings.Join(allowed, ", "))
		}
		fields[key] = member
	}
	return fields, nil
}

func setOutput(reply *Reply, value any) error {
	var output string
	switch v := value.(type) {
	case string:
		output, reply.Kind = v, record.Text
	case rawJSON:
		output, reply.Kind = v.compact(), record.Structured
		if v.isArray() && areTurns(v) {
			reply.Kind = record.Conversation
		}
	case nil:
		return wrongType(value, "an answer")
	default:
		output, reply.Kind = record.Compact(v), record.Structured
	}
	if len(output) > record.MaxAnswerBytes {
		return errTooLarge
	}
	reply.Output = &output
	return nil
}

func areTurns(array rawJSON) bool {
	turns := 0
	for _, item := range array.members() {
		turn := fieldsOf(item, "role", "content")
		_, hasRole := turn["role"].(string)
		_, hasContent := turn["content"].(string)
		if !hasRole || !hasContent {
			return false
		}
		turns++
	}
	return turns > 0
}

func setCost(reply *Reply, value any) (err error) {
	reply.CostUSD, err = amount(value)
	return err
}

func setLatency(reply *Reply, value any) (err error) {
	reply.LatencyMS, err = amount(value)
	return err
}

func amount(value any) (*record.Float, error) {
	number, ok := record.Number(value)
	if !ok {
		return nil, wrongType(value, "a number")
	}
	if number < 0 {
		return nil, errors.New("the number is negative")
	}
	return new(record.Float(number)), nil
}

var usageKeys = []string{"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "thinking_tokens"}

func setUsage(reply *Reply, value any) error {
	usage, err := objectOf(value, usageKeys...)
	if err != nil {
		return err
	}
	var counts [5]int64
	for i, key := range usageKeys {
		count, whole := usage[key].(int64)
		if required := i < 2; (required || usage[key] != nil) && (!whole || count < 0) {
			return fmt.Errorf("%s must be a whole number, 0 or more", key)
		}
		counts[i] = count
	}
	reply.Usage = &record.Tokens{Input: counts[0], Output: counts[1], CacheRead: counts[2], CacheWrite: counts[3]}
	if usage["thinking_tokens"] != nil {
		reply.Usage.Thinking = &counts[4]
	}
	return nil
}

func setConfig(reply *Reply, value any) error {
	config, err := objectOf(value, suite.ConfigKeys...)
	if err != nil {
		return err
	}
	for key, setting := range config {
		switch setting.(type) {
		case nil:
			delete(config, key)
		case rawJSON:
			return fmt.Errorf("%s: %w", key, wrongType(setting, "a string, a number or a boolean"))
		}
	}
	for _, key := range [...]string{"provider", "model"} {
		if name, _ := config[key].(string); name == "" {
			return fmt.Errorf("%s must be a string that is not empty", key)
		}
	}
	if address, ok := config["base_url"].(string); ok {
		config["base_url"] = llm.HostOf(address)
	}
	reply.Config = config
	return nil
}

// Expected names the settings that expect_config holds a target to.
func Expected(t suite.Target) []string {
	if t.HTTP == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(t.HTTP.ExpectConfig))
}

func expectConfig(expected record.Object, reported record.Values) error {
	for _, key := range slices.Sorted(maps.Keys(expected)) {
		want, got := expected[key], reported[key]
		if address, ok := want.(string); ok && key == "base_url" {
			want = llm.HostOf(address)
		}
		a, wantNumber := record.Number(want)
		b, gotNumber := record.Number(got)
		if got != want && (!wantNumber || !gotNumber || a != b) {
			return fmt.Errorf("the target does not report %s = %s, which expect_config requires",
				key, record.Compact(want))
		}
	}
	return nil
}

func redactConfig(secrets *secret.Set, config record.Values) {
	for key, setting := range config {
		if text, ok := setting.(string); ok {
			config[key] = secrets.Redact(text)
		}
	}
}
