package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// Expectation is what a sender agreed to after a preview.
type Expectation struct {
	Version Version
	// PayAgain confirms a preview that MayPayTwice.
	PayAgain bool
	// Orders and Totals are control totals of the new orders, as a person types them. Totals go by currency. One that
	// is empty is not checked.
	Orders string
	Totals map[string]string
}

// ErrNotAsPreviewed comes in a ConflictError.
var ErrNotAsPreviewed = errors.New("the book has changed since the preview, and the list would no longer do the same")

// UnmetError is an expectation that the file doesn't meet, or a confirmation that is missing.
type UnmetError struct{ error }

func unmet(format string, args ...any) error { return UnmetError{fmt.Errorf(format, args...)} }

func (im Import) storeAsExpected(ctx context.Context, tx *book.Tx, identity Identity, sender Sender) (Summary, error) {
	// Two people may send one list under different ids at once. The second must see the first, and be warned.
	for _, digest := range []string{identity.SHA256, identity.Fingerprint} {
		if digest == "" {
			continue
		}
		if err := locks.List(digest).Take(ctx, tx); err != nil {
			return Summary{}, fmt.Errorf("wait for another sender of the same list: %w", err)
		}
	}
	found, err := im.storeAndDescribe(ctx, tx, identity, sender)
	if err != nil {
		return Summary{}, err
	}
	return found.Summary, im.checkExpected(found)
}

func (im Import) checkExpected(found Preview) error {
	expected := im.Expected
	holdsDiffer := !im.Hold && found.Version.Holds != expected.Version.Holds
	switch {
	case found.Version.Orders != expected.Version.Orders || holdsDiffer:
		return ConflictError{ErrNotAsPreviewed}
	case found.Invalid > 0 && !im.SkipInvalid:
		return unmet("the list has %s; confirm that they are to be left out, or correct the file",
			render.Count(found.Invalid, "invalid row", "invalid rows"))
	case found.MayPayTwice() && !expected.PayAgain:
		return unmet("this list was submitted before under other ids; confirm that it is to be paid again")
	}
	if err := checkControlCount(expected.Orders, found.New); err != nil {
		return err
	}
	for _, currency := range slices.Sorted(maps.Keys(expected.Totals)) {
		if err := checkControlTotal(expected.Totals[currency], currency, found.Totals); err != nil {
			return err
		}
	}
	return nil
}

func checkControlCount(typed string, orders int) error {
	if strings.TrimSpace(typed) == "" {
		return nil
	}
	count, err := readControlFigure(typed, 0, "")
	if err != nil {
		return unmet("the control count %.40q is not a whole number", typed)
	}
	if count.Cmp(big.NewRat(int64(orders), 1)) != 0 {
		return unmet("your control count is %s, but the list has %s",
			count.FloatString(0), render.Count(orders, "new order", "new orders"))
	}
	return nil
}

func checkControlTotal(typed, currency string, totals tally.Totals) error {
	if strings.TrimSpace(typed) == "" {
		return nil
	}
	list := totals.List()
	i := slices.IndexFunc(list, func(total tally.Total) bool { return total.Currency == currency })
	if i < 0 {
		return unmet("there is a control total in %.10q, but no new order in that currency", currency)
	}
	_, fraction, _ := strings.Cut(list[i].Total, ".")
	control, err := readControlFigure(typed, len(fraction), currency)
	if err != nil {
		return unmet("the control total %.40q %w", typed, err)
	}
	actual, _ := new(big.Rat).SetString(list[i].Total) // tally writes only plain decimals.
	if control.Cmp(actual) == 0 {
		return nil
	}
	asMoney := func(r *big.Rat) string { return settlement.FormatAmount(r.FloatString(len(fraction)), currency) }
	difference := new(big.Rat).Sub(actual, control)
	direction := "more"
	if difference.Sign() < 0 {
		direction = "less"
	}
	return unmet("your control total is %s, but the new orders come to %s, which is %s %s",
		asMoney(control), asMoney(actual), asMoney(difference.Abs(difference)), direction)
}

// readControlFigure takes either decimal mark. A reading with too many decimals is no reading, so EUR 1,234 is over
// a thousand. A wrong reading can only refuse a list, and the refusal shows how the figure was read.
func readControlFigure(typed string, decimals int, currency string) (*big.Rat, error) {
	number := table.ReadNumber(strings.TrimSpace(typed))
	var figure *big.Rat
	for _, reading := range number.Readings {
		_, fraction, _ := strings.Cut(reading, ".")
		value, isNumber := new(big.Rat).SetString(reading)
		if !isNumber || len(fraction) > decimals {
			continue
		}
		// Where both readings fit, the one with all of the currency's decimals is how such an amount is written.
		if figure == nil || len(fraction) == decimals {
			figure = value
		}
	}
	if figure == nil || number.Negative || !number.Before.Fits(currency) || !number.After.Fits(currency) {
		return nil, fmt.Errorf("is not an amount in %s", currency)
	}
	return figure, nil
}
