package main

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/jackc/pgx/v5"
)

const payoutsAtOnce = 200

// order is a payout as settlebatch takes it. Its id is the shop's own, so sending it twice pays it once.
type order struct {
	ID       string            `json:"id"`
	Payer    string            `json:"payer"`
	Payee    string            `json:"payee"`
	Amount   string            `json:"amount"`
	Currency string            `json:"currency"`
	Metadata map[string]string `json:"metadata"`
}

// sendPayouts sends some that are not known to be accepted. If it fails at any point, they are unmarked again.
func (s shop) sendPayouts(ctx context.Context) (more bool, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		rows, err := tx.Query(ctx, `
			update payouts set accepted = true
			where id = any (array(select id from payouts where not accepted limit $1 for update skip locked))
			returning id::text, payer, seller, amount::text, currency, jsonb_build_object('invoice', invoice)`,
			payoutsAtOnce)
		if err != nil {
			return err
		}
		orders, err := pgx.CollectRows(rows, pgx.RowToStructByPos[order])
		if err != nil || len(orders) == 0 {
			return err
		}
		body, err := json.Marshal(map[string]any{"orders": orders})
		if err != nil {
			return err
		}
		more = true
		return s.api.call(ctx, http.MethodPost, "/v1/orders/bulk", body, new(struct{}))
	})
	return more, err
}
