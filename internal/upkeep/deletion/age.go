package deletion

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// ParseAge reads a positive duration such as "30d", "2w" or "1h30m".
func ParseAge(text string) (time.Duration, error) {
	duration, hours := strings.ToLower(strings.ReplaceAll(text, " ", "")), int64(1)
	for unit, length := range map[string]int64{"d": 24, "w": 7 * 24} {
		if count, ok := strings.CutSuffix(duration, unit); ok && strings.Trim(count, "0123456789.") == "" {
			duration, hours = count+"h", length
		}
	}
	age, err := time.ParseDuration(duration)
	switch {
	case err != nil || age <= 0 || int64(age) > math.MaxInt64/hours:
		return 0, fmt.Errorf("%q is not an age: give one such as 30d, 2w or 12h", text)
	case strings.HasSuffix(duration, "m") && !strings.Contains(duration, "h"):
		// Taken as minutes, "6m" would remove nearly all that six months would keep.
		return 0, fmt.Errorf("%q could be minutes or months: give days, such as 180d, or hours, such as 0.5h", text)
	}
	return time.Duration(int64(age) * hours), nil
}
