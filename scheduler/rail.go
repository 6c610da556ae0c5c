package scheduler

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/batching"
	"example.com/settlebatch/internal/format/nacha"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// MaxLeadDays is the most that Definition.LeadDays may be.
const MaxLeadDays = 30

var (
	originPattern = regexp.MustCompile(`^[A-Z0-9]{9,10}$`)
	asciiPattern  = regexp.MustCompile(`^[ -~]*$`)
)

// SEPA is a schedule's choices for the format sepa.
type SEPA struct {
	// SingleBooking asks the bank for a debit for each order, instead of one for the batch.
	SingleBooking bool `json:"single_booking,omitempty"`
}

// NACHA is a schedule's choices for the format nacha. Each may be empty.
type NACHA struct {
	// SECCode is PPD, the default, or CCD. An order whose type is one of the two has that code instead.
	SECCode string `json:"sec_code,omitempty"`
	// Description is what payees see on their statements, up to 10 characters. The default is PAYMENT.
	Description string `json:"description,omitempty"`
	// Offset adds a debit of the payer's account that balances the credits.
	Offset bool `json:"offset,omitempty"`
	// Destination is the routing number in the file's header. The default is the payer's agent.
	Destination string `json:"destination,omitempty"`
	// DestinationName is that bank's name, up to 23 characters.
	DestinationName string `json:"destination_name,omitempty"`
	// Origin is the sender in the file's header, 9 or 10 characters. The default is the payer's company id.
	Origin string `json:"origin,omitempty"`
}

// checkGroups checks who pays and who confirms the schedule's batches.
func (d Definition) checkGroups() error {
	const rule = "must be " + kafka.NameRule
	if d.PayingGroup != "" && !kafka.IsName(d.PayingGroup) {
		return fieldErrorf("paying_group", rule)
	}
	if len(d.RequiredGroups) > store.MaxRequiredGroups {
		return fieldErrorf("required_groups", "%d are listed; the limit is %d",
			len(d.RequiredGroups), store.MaxRequiredGroups)
	}
	for i, group := range d.RequiredGroups {
		if !kafka.IsName(group) {
			return fieldErrorf("required_groups", "%.60q "+rule, group)
		}
		if slices.Contains(d.RequiredGroups[:i], group) {
			return fieldErrorf("required_groups", "%s is listed twice", group)
		}
	}
	return nil
}

// checkRail refuses a choice that the schedule's format would ignore.
func (d Definition) checkRail() error {
	_, isScheme := rail.SchemeOf(d.Format)
	switch {
	case d.LeadDays != nil && !isScheme:
		return fieldErrorf("lead_days", "applies only to the formats %s and %s", rail.SEPA, rail.NACHA)
	case d.LeadDays != nil && (*d.LeadDays < 0 || *d.LeadDays > MaxLeadDays):
		return fieldErrorf("lead_days", "must be from 0 to %d", MaxLeadDays)
	case d.SEPA != SEPA{} && d.Format != rail.SEPA:
		return fieldErrorf("sepa", "applies only to the format %s", rail.SEPA)
	case d.NACHA != NACHA{} && d.Format != rail.NACHA:
		return fieldErrorf("nacha", "applies only to the format %s", rail.NACHA)
	}
	return d.NACHA.check()
}

func (n NACHA) normalized() NACHA {
	n.SECCode = strings.ToUpper(n.SECCode)
	n.Description = strings.TrimSpace(n.Description)
	n.Destination = nacha.Number(n.Destination)
	n.Origin = nacha.Number(n.Origin)
	return n
}

func (n NACHA) check() error {
	switch {
	case n.SECCode != "" && n.SECCode != "PPD" && n.SECCode != "CCD":
		return fieldErrorf("nacha.sec_code", "%.20q is not PPD or CCD", n.SECCode)
	case len(n.Description) > 10 || !asciiPattern.MatchString(n.Description) || isAllZeros(n.Description):
		return fieldErrorf("nacha.description", "must be up to 10 characters of ASCII, and not only zeros")
	case n.Destination != "" && !nacha.IsRoutingNumber(n.Destination):
		return fieldErrorf("nacha.destination", "must be a routing number of 9 digits, with the right check digit")
	case len(n.DestinationName) > 23 || !asciiPattern.MatchString(n.DestinationName):
		return fieldErrorf("nacha.destination_name", "must be up to 23 characters of ASCII")
	case n.Origin != "" && (!originPattern.MatchString(n.Origin) || isAllZeros(n.Origin)):
		return fieldErrorf("nacha.origin", "must be 9 or 10 letters or digits, and not only zeros")
	}
	return nil
}

// isAllZeros finds what an ACH file takes for a field that is not filled in.
func isAllZeros(text string) bool { return text != "" && strings.Trim(text, "0 ") == "" }

// termsOf gives the terms on which a window is closed now.
func (s *Scheduler) termsOf(ctx context.Context, w Window) (batching.Terms, error) {
	schedules, now, err := Load(ctx, s.pool)
	if err != nil {
		return batching.Terms{}, err
	}
	for _, schedule := range schedules {
		if d := schedule.definition; d.Name == w.Schedule {
			return batching.Terms{PayingGroup: d.PayingGroup, Rail: schedule.railAt(w.BusinessDate, now)}, nil
		}
	}
	// Only a schedule with no open orders can be removed, so its window has nothing to batch.
	return batching.Terms{}, nil
}

// railAt gives the terms of the files of a window that is closed at an instant. They are empty if the schedule's format
// needs none. Of an ACH file, they lack what depends on the payer or must be allotted.
func (s *Schedule) railAt(businessDate string, now time.Time) settlement.Rail {
	d := s.definition
	scheme, isScheme := rail.SchemeOf(d.Format)
	if !isScheme {
		return settlement.Rail{}
	}
	now = now.In(s.location)
	terms := settlement.Rail{
		Format: d.Format,
		// A window that is closed late must not ask for a day that is over.
		ExecutionDate: s.executionDate(scheme, max(businessDate, now.Format(time.DateOnly))),
		SingleBooking: d.SEPA.SingleBooking,
	}
	if d.Format == rail.NACHA {
		terms.ACH = settlement.ACHFile{
			Destination:     d.NACHA.Destination,
			DestinationName: d.NACHA.DestinationName,
			Origin:          d.NACHA.Origin,
			Created:         now.Format(settlement.ACHCreatedLayout),
			SECCode:         cmp.Or(d.NACHA.SECCode, "PPD"),
			Description:     cmp.Or(d.NACHA.Description, "PAYMENT"),
			Offset:          d.NACHA.Offset,
		}
	}
	return terms
}

// PaymentDate gives the day on which the bank is asked to pay a window that is closed at its cutoff, as in 2026-12-28.
// It is empty if the schedule's format names no such day.
func (s *Schedule) PaymentDate(cutoff time.Time) string {
	return s.railAt(s.BusinessDate(cutoff), cutoff).ExecutionDate
}

// executionDate counts the lead days from the first day, on or after a date, on which the scheme pays. The schedule's
// own holidays count as days off too, so that a new one needs no release.
func (s *Schedule) executionDate(scheme rail.Scheme, date string) string {
	leadDays := scheme.LeadDays
	if s.definition.LeadDays != nil {
		leadDays = *s.definition.LeadDays
	}
	days := calendar{rules: calendarRules[scheme.Calendar], listed: s.calendar.listed}
	day, _ := time.Parse(time.DateOnly, date) // Both sources of the date write it in this layout.
	// The loop ends: at most maxHolidays days are listed, and every calendar has working weeks.
	for ; ; day = day.AddDate(0, 0, 1) {
		if !days.isBusinessDay(day) {
			continue
		}
		if leadDays == 0 {
			return day.Format(time.DateOnly)
		}
		leadDays--
	}
}
