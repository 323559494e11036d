package target

import (
	"bytes"
	"fmt"
	"io"

	"github.com/digline/digline-go/record"
)

const (
	// reportBytes is the room for all else that a reply holds.
	reportBytes     = 1 << 20
	maxContentBytes = record.MaxAnswerBytes + reportBytes
	// maxSentBytes leaves room for the largest answer with every character escaped.
	maxSentBytes = 3*record.MaxAnswerBytes + reportBytes
)

var errReplyTooLarge = fmt.Errorf("the reply is larger than %d MiB, the limit of an answer", record.MaxAnswerBytes>>20)

// limitedJSON reads a JSON reply and fails as soon as it is known to be too large,
// so that none is held or parsed only to be refused.
type limitedJSON struct {
	io.ReadCloser
	// content leaves out the space between values, and counts an escape as one byte.
	read, content     int
	inString, escaped bool
}

func (e *limitedJSON) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	content, inString, escaped := e.content+n, e.inString, e.escaped
	for i, quote := 0, -1; i < n; i++ {
		if inString && !escaped { // plain text is most of a reply, and is skipped at once
			if quote < i {
				quote = i + lengthBefore(p[i:n], '"')
			}
			i += lengthBefore(p[i:quote], '\\')
			if i == n {
				break
			}
		}
		switch c := p[i]; {
		case escaped:
			content--
			escaped = false
			if c == 'u' {
				content -= len("00e9")
			}
		case c == '"':
			inString = !inString
		case inString:
			escaped = c == '\\'
		case c <= ' ':
			content--
		}
	}
	e.read, e.content, e.inString, e.escaped = e.read+n, content, inString, escaped
	if e.content > maxContentBytes || e.read > maxSentBytes {
		return 0, errReplyTooLarge
	}
	return n, err
}

func lengthBefore(data []byte, c byte) int {
	if i := bytes.IndexByte(data, c); i >= 0 {
		return i
	}
	return len(data)
}
