package reasons_test

import (
	"testing"

	"example.com/settlebatch/internal/format/reasons"
)

func TestCodeGetsItsMeaningBesideIt(t *testing.T) {
	for reason, want := range map[string]string{
		"AC04":            "AC04 (the account is closed)",
		"ac04":            "ac04 (the account is closed)",
		"returned AC04":   "returned AC04 (the account is closed)",
		"returned FOCR":   "returned FOCR (returned after a request to cancel it)",
		"AB08 some text":  "AB08 (the payee's bank is offline) some text",
		"AC06,CUST":       "AC06 (the account is blocked),CUST (the payer asked to cancel it)",
		"RJCT (AC06)":     "RJCT (AC06 (the account is blocked))",
		"Rückgabe: AC04.": "Rückgabe: AC04 (the account is closed).",
	} {
		if got := reasons.Explain(reason); got != want {
			t.Errorf("%q gives %q, want %q", reason, got, want)
		}
		if got := reasons.Explain(want); got != want {
			t.Errorf("%q is explained a second time, as %q", want, got)
		}
	}
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	for _, reason := range []string{
		"", "returned", "ZZ99", "AC045", "invoice INV-AC04", "see 7/AC04", "  odd\tspacing ",
		"CALL CUST SERVICE", "\xff",
	} {
		if got := reasons.Explain(reason); got != reason {
			t.Errorf("%q gives %q", reason, got)
		}
	}
}
