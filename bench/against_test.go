package main

import (
	"strings"
	"testing"
)

func TestBinariesTakeTurnsAtGoingFirstInEachComparedTrial(t *testing.T) {
	chosen := []trial{closeTrial("close", 20_000, 1), {name: "idle"}}
	for _, c := range []struct {
		binary string
		run    int
		want   string
	}{
		{"", 1, "close= idle="},
		{"/old", 1, "close= close/against=/old idle="},
		{"/old", 2, "close/against=/old close= idle="},
	} {
		var got []string
		for _, turn := range withOtherBinary(chosen, c.binary, c.run) {
			got = append(got, turn.name+"="+turn.otherBinary)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("run %d against %q has %q, want %s", c.run, c.binary, got, c.want)
		}
	}
}

func TestReportShowsBothMediansAndOursDividedByTheirs(t *testing.T) {
	var out strings.Builder
	measured := samples{"close orders/s": {9, 3, 1}, "close/against orders/s": {2, 1, 7}}
	report(&out, againstGoals([]trial{closeTrial("close", 20_000, 1)}), measured)
	const want = "| `close` | 3 orders/s | the other binary | 2 orders/s | 1.50 | ≥ 0.9 |\n"
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got:\n%swant the row:\n%s", &out, want)
	}
}
