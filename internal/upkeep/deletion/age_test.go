package deletion

import (
	"testing"
	"time"
)

func FuzzParseAge(f *testing.F) {
	const day, refused = 24 * time.Hour, 0
	known := map[string]time.Duration{
		"30d": 30 * day, "30 D": 30 * day, "1.5d": 36 * time.Hour, "2w": 14 * day, "12h": 12 * time.Hour, "1h30m": 90 * time.Minute, "5s": 5 * time.Second,
		"6m": refused, "6M": refused, "30": refused, "0d": refused, "-1d": refused, "d": refused, "": refused, "1h1d": refused, "999999w": refused,
	}
	for text := range known {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		age, err := ParseAge(text)
		if want, ok := known[text]; ok && age != want || (err == nil) != (age > 0) {
			t.Errorf("%q gives %v, %v", text, age, err)
		}
	})
}
