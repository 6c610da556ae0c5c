package main

import (
	"context"
	"errors"
	"time"
)

// The controls of a trial, as settings. The limits are high, so that the day's total is checked in every call.
const (
	noControls        = ""
	allControls       = "controls: {" + selectiveRules + ", hold_all: true}"
	selectiveControls = "controls: {" + selectiveRules + "}"

	selectiveRules = `hold_above: {BRL: "5000"}, daily_total: {BRL: "1000000000"}, duplicates_within: 30d, ` +
		`new_accounts: true, changed_accounts: true`
)

// earlierOrders is enough for every payer to have paid every payee.
const earlierOrders = 2 * ordersPerCall

// knownAccounts is a book in which no account is new.
var knownAccounts = seed{name: "known accounts", fill: func(ctx context.Context, s *site) error {
	srv, err := s.serve(ctx, distantCutoff(), noControls)
	if err != nil {
		return err
	}
	return srv.submitWithAccounts(0, earlierOrders)
}}

// submitWithAccounts is submit for orders that name their payees' accounts.
func (srv *server) submitWithAccounts(first, n int) error {
	return inCalls(first, n, usualPayers, func(orders []order) error {
		for i := range orders {
			orders[i].Account = "BR150000000000001" + orders[i].Payee + "00P2"
		}
		body := bulkBody(orders)
		return srv.withClient(func(c *client) error { return c.do("POST", "/v1/orders/bulk", body) })
	})
}

// bulkUnderControls times the bulk intake of n orders, of which the controls must hold so many.
func bulkUnderControls(n int, controls string, held int) measure {
	return func(ctx context.Context, s *site) (figures, error) {
		srv, err := s.serve(ctx, distantCutoff(), controls)
		if err != nil {
			return nil, err
		}
		start := time.Now()
		err = srv.submitWithAccounts(earlierOrders, n)
		measured := rate(n, start)
		remembered := earlierOrders + n
		if controls == noControls {
			remembered = 0
		}
		return measured, errors.Join(err,
			s.expectRows(ctx, "settlement.orders", earlierOrders+n),
			s.expectRows(ctx, "settlement.orders where status = 'HELD'", held),
			s.expectRows(ctx, "settlement.recent_payments", remembered))
	}
}
