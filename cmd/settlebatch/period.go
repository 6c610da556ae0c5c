package main

import (
	"strings"

	"example.com/settlebatch/internal/report/lookup"
)

// What report, export and audit share for a range of days.

type periodFlags struct {
	From  string `placeholder:"YYYY-MM-DD" help:"First date of a range."`
	To    string `placeholder:"YYYY-MM-DD" help:"Last date of the range, which is included; today's by default."`
	Month string `placeholder:"YYYY-MM" help:"A month, in place of --from and --to."`
}

func (f periodFlags) period() lookup.Period { return lookup.Period(f) }

// datesInWords takes a report's business date, which for a range is FIRST/LAST.
func datesInWords(businessDate string) string {
	first, last, isRange := strings.Cut(businessDate, "/")
	if !isRange || first == last {
		return first
	}
	return first + " to " + last
}

func finalOrSoFar(final bool) string {
	if final {
		return "final"
	}
	return "so far"
}

func payerCodes(flags []payerFlag) (codes []string) {
	for _, payer := range flags {
		codes = append(codes, string(payer))
	}
	return codes
}
