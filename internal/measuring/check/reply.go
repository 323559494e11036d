package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/digline/digline-go/internal/plumbing/words"
	"github.com/digline/digline-go/record"
)

const (
	quotedReplyLength = 500
	longestReason     = 2000
	// mostObjects bounds the work on a reply that rambles, since each is looked for in the answer.
	mostObjects = 100
)

var errNoVerdict = errors.New("the judge's reply holds no verdict")

// reply is the JSON object in which a judge or a command gives its verdict.
type reply struct {
	party  string
	fields record.Object
	// reasoning is what a judge thought before it, and afterword what it wrote after it.
	reasoning, afterword string
	// repaired is the object as it was written, if that was not JSON: its comments are the judge's words too.
	repaired string
}

// quoting puts what a party said on the private lines of an error.
func quoting(err error, said string) error {
	said = strings.TrimSpace(said)
	if err == nil || said == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, readable(said, quotedReplyLength))
}

// readable bounds what a party said. It cuts between words, because the half
// of a secret would no longer be recognised and hidden.
func readable(text string, limit int) string {
	if clipped := words.Clip(text, limit); clipped != text {
		inWord := func(r rune) bool { return r > ' ' && r <= '~' }
		text = strings.TrimRightFunc(strings.TrimSuffix(clipped, "…"), inWord) + "…"
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// landmarks finds where reasoning opens or closes, and where a JSON object may start.
var landmarks = lazyPattern(`(?i)</?(?:think|thinking|thought|reasoning|analysis|scratchpad)>|\{\s*["']`)

var verdictKeys = []string{"score", "supported", "total", "reason", "abstain", "error"}

// findReply finds a judge's final verdict. Reasoning, drafts and objects copied from the answer are not it.
func findReply(text, answer string) (reply, error) {
	if strings.TrimSpace(text) == "" {
		return reply{}, errors.New("the judge's reply is empty: a reasoning model may need a higher max_tokens")
	}
	// Models escape the apostrophe, which JSON does not.
	data := []byte(strings.NewReplacer(`\\`, `\\`, `\'`, `'`).Replace(text))
	found := reply{party: "the judge"}
	var thinking, seen, several bool
	var objects, thoughtFrom, thoughtEnd, verdictEnd int
	for at := 0; ; {
		mark := landmarks().FindIndex(data[at:])
		if mark == nil {
			break
		}
		start := at + mark[0]
		at += mark[1]
		switch {
		case data[start] == '<' && data[start+1] == '/':
			// Some servers drop the opening tag, so a closing one ends all that came before.
			found.fields, found.reasoning = nil, string(data[thoughtFrom:start])
			thinking, several, seen = false, false, false
			thoughtEnd = at
		case data[start] == '<':
			found.fields, thinking, thoughtFrom = nil, true, at
		case !thinking:
			fields, length, err := objectAt(data[start:])
			if err != nil {
				return reply{}, fmt.Errorf("the judge's %w", err)
			}
			at = max(at, start+length)
			objects++
			if objects > mostObjects {
				return reply{}, errNoVerdict
			}
			isVerdict := slices.ContainsFunc(verdictKeys, func(key string) bool { _, has := fields[key]; return has })
			whole := len(bytes.TrimSpace(data)) == length
			several = several || (seen && !sameValue(fields, found.fields))
			// A broken object may be the real verdict cut short, so it displaces a draft too.
			if fields == nil || (isVerdict && (whole || !copiedFrom(answer, data[start:at]))) {
				found.fields, verdictEnd, seen = fields, at, true
			}
		}
	}
	if found.fields == nil && !thinking {
		final := string(data[thoughtEnd:])
		found.fields, found.repaired, found.afterword = repairVerdict(final)
		isCopy := strings.TrimSpace(final) != found.repaired && copiedFrom(answer, []byte(found.repaired))
		if found.fields != nil && !isCopy {
			return found, nil
		}
		return reply{}, errNoVerdict
	}
	if found.fields == nil {
		return reply{}, errNoVerdict
	}
	found.afterword = strings.Trim(string(data[verdictEnd:]), "` \t\r\n")
	if several && found.afterword != "" {
		return reply{}, fmt.Errorf("%w that is clearly its last word", errNoVerdict)
	}
	return found, nil
}

// objectAt reads the object that data begins with. If that is broken it gives nil, and how far it read.
// It fails only on one that nests too deep: to read on would take an object within it for the verdict.
func objectAt(data []byte) (record.Object, int, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))
	value, err := record.ReadValue(dec)
	if errors.Is(err, record.ErrTooDeep) {
		return nil, 0, err
	} else if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, min(len(data), int(max(fault.ByteOffset, dec.InputOffset()))), nil
	}
	object, _ := value.(record.Object)
	return object, int(dec.InputOffset()), nil
}

func copiedFrom(answer string, object []byte) bool {
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), "") }
	return strings.Contains(answer, "{") && strings.Contains(unspaced(answer), unspaced(string(object)))
}

// outcome applies the rules that every verdict shares, and read for its numbers.
func (r reply) outcome(read func(reply) (outcome, error)) (outcome, error) {
	if abstain := r.fields["abstain"]; abstain != nil && abstain != false && abstain != "false" {
		return outcome{}, errors.New(r.party + " abstained")
	}
	if fault := r.fields["error"]; fault != nil && fault != false && fault != "" {
		return outcome{}, errors.New(r.party + " reported an error")
	}
	result, err := read(r)
	if err != nil {
		return outcome{}, err
	}
	reason, _ := r.fields["reason"].(string)
	reason = strings.TrimSpace(reason)
	if thought := strings.TrimSpace(r.reasoning); reason == "" && thought != "" {
		reason = "the judge's reasoning: " + thought
	}
	if reason == "" {
		return outcome{}, errors.New(r.party + " gave no reason")
	}
	result.reason = readable(reason, longestReason)
	return result, nil
}

// number reads a field that is a number, or text that holds one.
func (r reply) number(key string) (float64, bool) {
	if text, isText := r.fields[key].(string); isText {
		value, _ := record.ParseValue([]byte(text))
		return record.Number(value)
	}
	return record.Number(r.fields[key])
}

func readScore(r reply) (outcome, error) {
	score, ok := r.number("score")
	if !ok {
		return outcome{}, errors.New(r.party + " gave no score that is a number")
	}
	if score < 0 || score > 1 {
		return outcome{}, errors.New(r.party + " gave a score outside 0 to 1")
	}
	return outcome{score: math.Abs(score)}, nil // -0.0 would be stored with its sign
}

func readClaims(r reply) (outcome, error) {
	count := func(key string) (int, bool) {
		number, ok := r.number(key)
		return int(number), ok && number >= 0 && number <= math.MaxInt32 && number == math.Trunc(number)
	}
	supported, hasSupported := count("supported")
	total, hasTotal := count("total")
	switch {
	case !hasSupported || !hasTotal:
		return outcome{}, errors.New("the judge did not give supported and total as whole numbers")
	case total == 0:
		return outcome{}, errors.New("the judge found no claims in the answer")
	case supported > total:
		return outcome{}, errors.New("the judge counted more supported claims than claims")
	}
	result := outcome{score: float64(supported) / float64(total)}
	return result.with(record.Object{"claims_supported": supported, "claims_total": total}), nil
}

// statedScores finds a score put in words. The groups are the word before it, the
// number, and what marks another scale or a score that is only supposed.
var statedScores = lazyPattern(`(?i)(\w+ )?\bscore(?: is| of| should be|\s*[:=])\s*(\d*\.?\d+)` +
	`(\s*(?:[/%]|,\d|out of|would|could|requires|needs))?`)

// ownScoreWords stand before the judge's own score, whatever the answer says.
var ownScoreWords = []string{"", "a ", "the ", "my ", "final ", "overall "}

// contradicts reports whether the last score that the judge put in words is not that of its verdict.
// A kind of score that the answer speaks of, such as an F1 score, is not the judge's.
func (r reply) contradicts(score float64, answer string) bool {
	reason, _ := r.fields["reason"].(string)
	differs := false
	for _, match := range statedScores().FindAllStringSubmatch(cmp.Or(r.repaired, reason)+"\n"+r.afterword, -1) {
		kind := strings.ToLower(match[1])
		if !slices.Contains(ownScoreWords, kind) && strings.Contains(strings.ToLower(answer), kind+"score") {
			continue
		}
		if stated, err := strconv.ParseFloat(match[2], 64); err == nil && stated <= 1 && match[3] == "" {
			differs = record.Round(math.Abs(stated-score)) > 0.01
		}
	}
	return differs
}
