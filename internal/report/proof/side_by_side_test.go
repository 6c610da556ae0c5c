package proof_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/proof"
)

func TestReadingsSideBySideSeeOneMomentAndNeedNoSecondConnection(t *testing.T) {
	d := newDays(t)
	d.Submit(booktest.Order("A", "early", 100))

	d.Must(postgres.SnapshotTx.InTx(t.Context(), d.Pool, func(tx pgx.Tx) error {
		const count = "select count(*) from settlement.order_records"
		var inFirst, inSecond int
		d.Must(tx.QueryRow(t.Context(), count).Scan(&inFirst))
		d.Submit(booktest.Order("A", "late", 200))

		errOfSecond, secondIsDone := errors.New("the second failed"), make(chan struct{})
		err := proof.SideBySide(t.Context(), d.Pool, tx,
			func(context.Context, pgx.Tx) error {
				<-secondIsDone
				return nil
			},
			func(ctx context.Context, tx pgx.Tx) error {
				defer close(secondIsDone)
				return errors.Join(tx.QueryRow(ctx, count).Scan(&inSecond), errOfSecond)
			})
		d.expectText(fmt.Sprint(inFirst, inSecond, errors.Is(err, errOfSecond)), "1 1 true")
		return nil
	}))

	config := d.Pool.Config()
	config.MaxConns = 1
	onlyOne, err := pgxpool.NewWithConfig(t.Context(), config)
	d.Must(err)
	defer onlyOne.Close()
	report, err := proof.Make(t.Context(), onlyOne, "")
	d.Must(err)
	d.expectText(report.Lines, "[{A BRL 0.00 3.00 0.00 0.00 0.00 3.00 true}]")
}
