package proof

import "testing"

func TestSumKeepsItsSignAndTheMostDecimals(t *testing.T) {
	for _, c := range [][3]decimal{
		{"", "", "0"}, {"", "0.00", "0.00"}, {"7", "0.00", "7.00"}, {"1.5", "-1.55", "-0.05"}, {"-3", "5", "2"},
		{"0.25", "-0.25", "0.00"}, {"0.099", "0.001", "0.100"},
		{"92233720368547758.07", "0.01", "92233720368547758.08"},
	} {
		if got := c[0].plus(c[1]); got != c[2] {
			t.Errorf("%q + %q is %q", c[0], c[1], got)
		}
	}
}
