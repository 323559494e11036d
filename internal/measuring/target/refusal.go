package target

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Refusal is an answer whose HTTP status is not a success.
type Refusal struct {
	Status int
	Header http.Header
	Body   []byte
	// Lasting says why no later call can succeed, where the status alone does not.
	Lasting string
}

// The reasons for which a Refusal lasts.
const (
	BadKey       = "check the key or credentials"
	QuotaSpent   = "the quota or credit is used up"
	UnknownModel = "check the model's name and the server's address"
)

func (r *Refusal) Error() string {
	if text := http.StatusText(r.Status); text != "" {
		return fmt.Sprintf("HTTP %d %s", r.Status, text)
	}
	return fmt.Sprintf("HTTP %d", r.Status)
}

// Refused reads a response that is not a success and closes it. It returns nil
// for any other.
func Refused(response *http.Response) *Refusal {
	if response.StatusCode/100 == 2 {
		return nil
	}
	defer response.Body.Close()
	// The status is the news; a body that breaks off is quoted as far as it came.
	body, _ := io.ReadAll(io.LimitReader(response.Body, excerptSource))
	return &Refusal{Status: response.StatusCode, Header: response.Header, Body: body}
}

// statusOverloaded is Anthropic's.
const statusOverloaded = 529

// statusOfCode holds the names under which APIs report a passing fault after they have answered 200.
var statusOfCode = map[string]int{
	"rate_limit_exceeded": http.StatusTooManyRequests, "rate_limit_error": http.StatusTooManyRequests,
	"server_error": http.StatusInternalServerError, "api_error": http.StatusInternalServerError,
	"overloaded_error": statusOverloaded,
}

// ErrorInBody finds the error that a gateway or a stream puts inside a 200. It returns nil if there is none.
func ErrorInBody(header http.Header, body []byte) *Refusal {
	if !bytes.Contains(body, []byte(`"error"`)) {
		return nil
	}
	for _, field := range gjson.GetManyBytes(body, "error.code", "error.type", "choices.0.error.code") {
		if status := cmp.Or(statusOfCode[field.Str], int(field.Int())); status >= 400 && status < 600 {
			return &Refusal{Status: status, Header: header, Body: body}
		}
	}
	return nil
}

// passing says whether the same request may succeed later. It follows OpenAI's and Anthropic's SDKs.
func (r *Refusal) passing() bool {
	// OpenAI answers 429 to a request that is larger than a whole minute's quota.
	if bytes.Contains(r.Body, []byte("Request too large")) {
		return false
	}
	if told, err := strconv.ParseBool(r.Header.Get("X-Should-Retry")); err == nil {
		return told
	}
	return r.Status/100 == 5 || slices.Contains([]int{
		http.StatusPaymentRequired, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests,
	}, r.Status)
}

// retryAfter reads seconds or a date, the milliseconds that providers add, or the delay in Google's errors.
func retryAfter(r *Refusal) *time.Duration {
	const day = 24 * 60 * 60
	seconds, err := strconv.ParseFloat(r.Header.Get("Retry-After-Ms"), 64)
	seconds /= 1000
	if err != nil {
		inBody := gjson.GetBytes(r.Body, "error.details.#(retryDelay).retryDelay").Str
		seconds, err = strconv.ParseFloat(cmp.Or(r.Header.Get("Retry-After"), strings.TrimSuffix(inBody, "s")), 64)
	}
	if err == nil && seconds >= 0 {
		return new(time.Duration(min(seconds, day) * float64(time.Second)))
	}
	if date, err := http.ParseTime(r.Header.Get("Retry-After")); err == nil {
		return new(max(time.Until(date), 0))
	}
	return nil
}
