package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/checksum"
	"example.com/settlebatch/settlement"
)

// lineColumns are the columns of an order "o" that go into a batch's message.
const lineColumns = `
	o.id, o.attempt, o.payee, o.amount_minor, o.currency, o.digits,
	o.reference, o.type, o.payee_account, o.payee_agent, o.settle_on, o.details`

// lineFields gives the places to scan lineColumns into, and then any more.
func lineFields(l *settlement.Line, more ...any) []any {
	fields := []any{
		&l.ID, &l.Attempt, &l.Payee, &l.Amount.Minor, &l.Amount.Currency, store.DigitsOf(&l.Amount),
		&l.Reference, &l.Type, &l.PayeeAccount, &l.PayeeAgent, &l.SettleOn, store.DetailsOf(&l.Details),
	}
	return append(fields, more...)
}

// checkOrders compares each order with the checksum that it got when it came in. A pruned order has lost its texts,
// so it can't be checked.
func (c *checker) checkOrders(ctx context.Context) error {
	var line settlement.Line
	var payer string
	var storedChecksum, metadataChecksum int64
	var metadata []byte
	rows, _ := c.tx.Query(ctx, `
		select `+lineColumns+`, payer, checksum, metadata, coalesce(metadata_checksum, 0)
		from settlement.order_records o
		where withdrawn is distinct from 'PRUNED'`) // ForEachRow reports the error.
	fields := lineFields(&line, &payer, &storedChecksum, &metadata, &metadataChecksum)
	_, err := pgx.ForEachRow(rows, fields, func() error {
		c.result.Orders++
		c.result.Totals.Add(1, line.Amount)
		problem := cmp.Or(orderProblem(payer, line, storedChecksum), metadataProblem(metadata, metadataChecksum))
		if problem != "" {
			c.differs(fmt.Sprintf("order %q of %s", line.ID, payer), problem)
		}
		return nil
	})
	return err
}

// metadataProblem takes the column's JSON, or nil for null.
func metadataProblem(column []byte, storedChecksum int64) string {
	var metadata settlement.Metadata
	isUnreadable := column != nil && metadata.Scan(column) != nil
	if isUnreadable || checksum.OfMetadata(metadata) != storedChecksum {
		return "has other metadata than it came in with"
	}
	return ""
}

func orderProblem(payer string, line settlement.Line, storedChecksum int64) string {
	digits, err := settlement.CurrencyDigits(line.Amount.Currency)
	switch {
	case checksum.Of(payer, line) != storedChecksum:
		return fmt.Sprintf("is not as it came in; it is now for %s", line.Amount)
	case err != nil:
		return fmt.Sprintf("can't be paid, as its %v", err)
	case !slices.Contains(digits, line.Amount.Digits()):
		// The checksum doesn't cover the decimals.
		return fmt.Sprintf("is not as it came in; it is now for %s, with decimals that its currency never had",
			line.Amount)
	}
	return ""
}
