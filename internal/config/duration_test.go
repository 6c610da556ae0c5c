package config

import (
	"testing"
	"time"

	"example.com/settlebatch/internal/format/duration"
)

func TestDurationTakesDaysAndIsWrittenBackExactly(t *testing.T) {
	for _, c := range []struct {
		given   string
		length  time.Duration
		written string
	}{
		{"30d", 720 * time.Hour, "30d"},
		{"1d12h", 36 * time.Hour, "1d12h"},
		{"0.5d", 12 * time.Hour, "12h"},
		{"2w", 336 * time.Hour, "14d"},
		{"2160h", 2160 * time.Hour, "90d"},
		{"1.5h", 90 * time.Minute, "1h30m"},
		{"1d10m0.5s", 24*time.Hour + 600_500*time.Millisecond, "1d10m0.5s"},
	} {
		length, err := duration.Parse(c.given)
		if err != nil || length != c.length || duration.Format(length) != c.written {
			t.Errorf("%s gives %s, written as %s, and %v", c.given, length, duration.Format(length), err)
		}
	}
	for _, text := range []string{"", "30", "d", "1M", "1y", "30 days", "999999d"} {
		if length, err := duration.Parse(text); err == nil {
			t.Errorf("%q gives %s", text, length)
		}
	}
}
