package record

import (
	"strings"
	"time"
)

// FormatTime formats a time as documents do: UTC, with microseconds unless they are zero.
func FormatTime(t time.Time) string {
	t = t.UTC().Truncate(time.Microsecond)
	if t.Nanosecond() == 0 {
		return t.Format("2006-01-02T15:04:05-07:00")
	}
	return t.Format("2006-01-02T15:04:05.000000-07:00")
}

// ParseTime reads a time of a document.
func ParseTime(text string) (time.Time, error) { return time.Parse(time.RFC3339Nano, text) }

// KeyOf is the one name of a run.
func KeyOf(createdAt, configHash string) string {
	parts := strings.FieldsFunc(createdAt, func(r rune) bool { return !isAlphanumeric(r) })
	return strings.Join(parts, "-") + "-" + configHash
}

// TimeOfKey gives the time that a key, or a file named after one, starts with.
func TimeOfKey(key string) (time.Time, bool) {
	stamp, _, ok := strings.Cut(key[min(len(key), 19):], "-00-00-")
	if !ok {
		return time.Time{}, false
	}
	created, err := time.Parse("2006-01-02T15-04-05", key[:19]+strings.Replace(stamp, "-", ".", 1))
	return created, err == nil
}

// Key is the run's name.
func (r *Run) Key() string { return KeyOf(r.CreatedAt, r.ConfigHash) }

// NameRule describes what IsName accepts.
const NameRule = "letters, digits, '.', '_' and '-', starting with a letter or digit"

// IsName reports whether a tenant, suite or key is safe as a file name.
func IsName(name string) bool {
	for i, r := range name {
		if !isAlphanumeric(r) && (i == 0 || !strings.ContainsRune("._-", r)) {
			return false
		}
	}
	return name != ""
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
