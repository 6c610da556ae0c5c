package scheduler

import (
	"testing"
	"time"
)

func TestHostThatIs90SecondsOutWakesAtTheDatabasesCutoff(t *testing.T) {
	hourly, err := Parse(DefaultDefinition())
	if err != nil {
		t.Fatal(err)
	}
	host := time.Date(2026, 12, 28, 10, 0, 30, 0, time.UTC)
	for skew, want := range map[time.Duration]string{-90 * time.Second: "10:01:30", 90 * time.Second: "10:58:30"} {
		if got := (onHostClock{hourly, skew}).Next(host).Format(time.TimeOnly); got != want {
			t.Errorf("with the database %s ahead: woke at %s, want %s", skew, got, want)
		}
	}
}
