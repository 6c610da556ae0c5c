package ops

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// SetFilter finds the orders that meet all of its conditions. A field that is nil is no condition. One that is blank
// is refused, since an empty variable in a script would otherwise widen the set.
type SetFilter struct {
	Payer        *string
	Run          *string
	Batch        *string
	Status       *string
	Currency     *string
	Schedule     *string
	Payee        *string
	Account      *string
	Reference    *string
	MinAmount    *string
	MaxAmount    *string
	ReceivedFrom *string
	ReceivedTo   *string
	HeldFor      *string
	ReasonCode   *string
	// IDs are those of one payer's orders.
	IDs []string
}

// maxConditionBytes is more than any field of an order can have.
const maxConditionBytes = 1000

// filterReader reads a SetFilter's fields, and keeps the first error.
type filterReader struct{ err error }

func (r *filterReader) refuse(field, format string, args ...any) {
	if r.err == nil {
		r.err = invalid(field, format, args...)
	}
}

// text gives "" for a field that is not given, or is refused.
func (r *filterReader) text(field string, given *string) string {
	if given == nil {
		return ""
	}
	switch text := strings.TrimSpace(*given); {
	case text == "":
		r.refuse(field, "is blank; give a value, or leave it out")
	case len(text) > maxConditionBytes || !postgres.Storable(text):
		r.refuse(field, "must be text in UTF-8, of up to %s bytes", render.Number(maxConditionBytes))
	default:
		return text
	}
	return ""
}

func (r *filterReader) payer(given *string) string {
	text := r.text("payer", given)
	payer, err := settlement.NormalizePayer(text)
	if bad, ok := errors.AsType[*settlement.FieldError](err); ok && text != "" {
		r.refuse("payer", "%s", bad.Reason)
	}
	return payer
}

// changeableStatus reads the status of orders that are to be changed.
func (r *filterReader) changeableStatus(given *string) settlement.Status {
	status := normalStatus(r.text("status", given))
	switch status {
	case "", settlement.Pending, settlement.Held, settlement.Cancelled, settlement.Rejected, lookup.Undecided:
	default:
		r.refuse("status", "must be pending, held, cancelled or rejected")
	}
	return status
}

func (r *filterReader) currency(given *string) string {
	code := strings.ToUpper(r.text("currency", given))
	if _, err := settlement.CurrencyDigits(code); code != "" && err != nil {
		r.refuse("currency", "%.20q is not a currency's code, such as EUR", code)
	}
	return code
}

// amount gives zero for a field that is not given.
func (r *filterReader) amount(field string, given *string, currency string) settlement.Money {
	text := r.text(field, given)
	if text == "" {
		return settlement.Money{}
	}
	if currency == "" {
		r.refuse("currency", "is required with an amount")
	}
	amount, err := settlement.ParseMoney(text, currency)
	if bad, ok := errors.AsType[*settlement.FieldError](err); ok {
		r.refuse(field, "%s", bad.Reason)
	}
	// Much of the world writes a thousand as 1.000.
	const groupLength = 3
	whole, fraction, _ := strings.Cut(text, ".")
	if err == nil && amount.Digits() < groupLength && len(fraction) == groupLength {
		r.refuse(field, "%q could be %s or %s; write the one that you mean", text, amount.Decimal(), whole+fraction)
	}
	return amount
}

func (r *filterReader) amounts(f SetFilter, currency string) (least, most string) {
	from := r.amount("min_amount", f.MinAmount, currency)
	to := r.amount("max_amount", f.MaxAmount, currency)
	if f.MinAmount != nil {
		least = from.Decimal()
	}
	if f.MaxAmount != nil {
		most = to.Decimal()
	}
	if f.MaxAmount != nil && from.Minor > to.Minor {
		r.refuse("min_amount", "is %s, which is above the greatest amount, %s", from, to)
	}
	return least, most
}

func (r *filterReader) days(f SetFilter) (first, last string) {
	first, last = r.date("received_from", f.ReceivedFrom), r.date("received_to", f.ReceivedTo)
	if last != "" && last < first {
		r.refuse("received_from", "is %s, which is after the last day, %s", first, last)
	}
	return first, last
}

func (r *filterReader) date(field string, given *string) string {
	date, err := lookup.ParseDate(r.text(field, given))
	if err != nil {
		r.refuse(field, "%v", err)
	}
	return date
}

func (r *filterReader) heldFor(given *string) settlement.HoldReasons {
	code := strings.ReplaceAll(strings.ToLower(r.text("held_for", given)), "-", "_")
	if code == "" {
		return 0
	}
	// Each reason is one bit, and the codes come in the order of the bits.
	known := (^settlement.HoldReasons(0)).Codes()
	for bit := range known {
		if known[bit] == code {
			return 1 << bit
		}
	}
	r.refuse("held_for", "must be one of %s", strings.Join(known, ", "))
	return 0
}

func (r *filterReader) listed(ids []string, payer string) []store.OrderKey {
	switch {
	case ids == nil:
		return nil
	case len(ids) == 0:
		r.refuse("ids", "has no id")
	case len(ids) > book.MaxSetOrders:
		r.refuse("ids", "has %s; the limit is %s", render.Number(len(ids)), render.Number(book.MaxSetOrders))
	case payer == "":
		r.refuse("payer", "is required with a list of ids")
	}
	keys := make([]store.OrderKey, len(ids))
	for i := range ids {
		keys[i] = store.OrderKey{Payer: payer, ID: r.text("ids", &ids[i])}
	}
	return keys
}

var errEmptyFilter = withKind(Invalid, errors.New("an empty filter would find every order in the book; "+
	"name at least a payer, a run or a status"))

// checkFilter gives the filter in its normal form, limited to what the caller may see.
func (s *Service) checkFilter(ctx context.Context, caller Caller, given SetFilter) (lookup.OrderFilter, error) {
	if reflect.ValueOf(given).IsZero() {
		return lookup.OrderFilter{}, errEmptyFilter
	}
	var r filterReader
	status := r.changeableStatus(given.Status)
	f, err := s.readFilter(ctx, caller, &r, given)
	if err != nil {
		return f, err
	}
	f.Status = status
	return f, lookup.CheckNamesInFilter(ctx, s.pool, f)
}

// readFilter reads every condition but the status. It returns the reader's first error, which may be from earlier.
func (s *Service) readFilter(
	ctx context.Context, caller Caller, r *filterReader, given SetFilter,
) (lookup.OrderFilter, error) {
	f := lookup.OrderFilter{
		AllowedPayers: caller.payers,
		Payer:         r.payer(given.Payer),
		Currency:      r.currency(given.Currency),
		Schedule:      strings.ToLower(r.text("schedule", given.Schedule)),
		Payee:         r.text("payee", given.Payee),
		Account:       r.text("account", given.Account),
		Reference:     r.text("reference", given.Reference),
		HeldFor:       r.heldFor(given.HeldFor),
		ReasonCode:    strings.ToUpper(r.text("reason_code", given.ReasonCode)),
	}
	f.MinAmount, f.MaxAmount = r.amounts(given, f.Currency)
	f.ReceivedFrom, f.ReceivedTo = r.days(given)
	f.Listed = r.listed(given.IDs, f.Payer)
	run, batch := r.text("run", given.Run), r.text("batch", given.Batch)
	switch {
	case r.err != nil:
		return f, r.err
	case f.Payer != "" && !caller.covers(f.Payer):
		return f, payerForbidden(f.Payer)
	}
	err := s.findRunAndBatch(ctx, caller, &f, run, batch)
	return f, err
}

// findRunAndBatch fills in those of the two ids that are not empty.
func (s *Service) findRunAndBatch(ctx context.Context, caller Caller, f *lookup.OrderFilter, run, batch string) error {
	if run != "" {
		found, err := s.findRun(ctx, caller, run)
		if err != nil {
			return err
		}
		f.Run = found.Number
	}
	if batch == "" {
		return nil
	}
	if payer, _, ok := lookup.SplitBatchID(batch); ok && !caller.covers(payer) {
		return payerForbidden(payer)
	}
	found, err := lookup.FindBatch(ctx, s.pool, batch)
	f.BatchID = found.ID
	return err
}

// NameIDsSingly is for a front end that takes a filter's ids one at a time. An error about them then says "id".
func NameIDsSingly(err error) error {
	if field, ok := errors.AsType[*FieldError](err); ok && field.Field == "ids" {
		field.Field = "id"
	}
	return err
}
