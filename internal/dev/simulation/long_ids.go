package simulation

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/settlement"
)

// Some orders come from a shop, with a UUID as their id and with metadata.

const (
	// shopInterval makes every so many of the orders a shop's.
	shopInterval = 5
	// privateWord is in all metadata, and must be in no payment file.
	privateWord = "PRIVATE"
)

// fromShop gives the order a long id and metadata. Payers that would have had the same id still do.
func fromShop(order settlement.Order) (_ settlement.Order, err error) {
	sum := sha256.Sum256([]byte(order.ID))
	order.ID = fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	order.Metadata, err = settlement.NewMetadata(map[string]string{"note": privateWord, "bill": order.Reference})
	return order, err
}

// checkMetadata wants every attempt to have that of its order.
func (w *world) checkMetadata(ctx context.Context) error {
	rows, _ := w.pool.Query(ctx, "select reference, metadata from settlement.orders")
	var reference string
	var metadata settlement.Metadata
	_, err := pgx.ForEachRow(rows, []any{&reference, &metadata}, func() error {
		order := w.byReference[reference]
		if metadata == order.Metadata {
			return nil
		}
		problem := fmt.Sprintf("an attempt has the metadata %s, not %s", metadata, order.Metadata)
		return &Finding{Kind: WrongState, order: orderKey{order.Payer, order.ID}, Problem: problem}
	})
	return err
}
