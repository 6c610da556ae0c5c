package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	largeRunOrders = 100_000
	unknownDebits  = 500
	fourEyes       = `four_eyes: {enabled: true, release_above: "1.00"}`
)

// consolePages times the console's pages on a busyMonth of n orders.
func consolePages(n int) measure {
	return func(ctx context.Context, s *site) (figures, error) {
		srv, err := s.serve(ctx, yearlyCutoff, fourEyes)
		if err != nil {
			return nil, err
		}
		if err := s.giveFinanceWork(ctx, srv); err != nil {
			return nil, err
		}
		if err := s.await(ctx, time.Second, backgroundWorkIsDone); err != nil {
			return nil, err
		}
		v, err := srv.signIn(ctx)
		if err != nil {
			return nil, err
		}
		took, err := v.timePages(ctx, append(typedAddresses(n), "/"))
		if err != nil {
			return nil, err
		}
		return slowestPages(took), nil
	}
}

// backgroundWorkIsDone is true once serve has indexed the orders for search, and summed up the days that are over.
var backgroundWorkIsDone = fmt.Sprintf(`
	select (select coalesce(sum(order_count), 0) from settlement.search_queue) < 2000
	   and (select count(*) from settlement.day_summaries) >= %d`, monthDays-1)

// giveFinanceWork adds a large run that waits for a second person, and breaks.
func (s *site) giveFinanceWork(ctx context.Context, srv *server) error {
	var list, statement strings.Builder
	list.WriteString("id,payer,payee,amount,currency\n")
	for i := range largeRunOrders {
		fmt.Fprintf(&list, "SALARY-%d,%s,%s,%d.50,BRL\n", i, payerOf(0, usualPayers), supplierName(i), 2000+i%999)
	}
	statement.WriteString("date,amount,currency,description\n")
	for i := range unknownDebits {
		fmt.Fprintf(&statement, "%s,-%d.17,BRL,Transfer\n", time.Now().Format(time.DateOnly), 900_000+i)
	}

	var stored struct{ Run string }
	if err := s.commandOnFile(ctx, &stored, list.String(), "import", "--hold"); err != nil {
		return err
	}
	err := srv.withClient(func(c *client) error {
		return c.do("POST", "/v1/runs/"+stored.Run+"/release", []byte(`{"reason": "bench"}`))
	})
	if err == nil || !strings.Contains(err.Error(), "approval_pending") {
		return errors.Join(errors.New("the run's release doesn't wait for a second person"), err)
	}
	return srv.withClient(func(c *client) error {
		return c.do("POST", "/v1/bank/statement?debits=negative", []byte(statement.String()))
	})
}

// commandOnFile is command with a file of that content as its last argument.
func (s *site) commandOnFile(ctx context.Context, into any, content string, args ...string) error {
	if err := os.WriteFile(s.path(".csv"), []byte(content), 0o600); err != nil {
		return err
	}
	return s.command(ctx, into, append(args, s.path(".csv"))...)
}

// typedAddresses are those that a person reaches by a form, and not by a link.
func typedAddresses(n int) []string {
	old := orderToSupplier(n/10 + 1)
	daysAgo := func(days int) string { return time.Now().AddDate(0, 0, -days).Format(time.DateOnly) }
	addresses := []string{
		"/proof?from=" + daysAgo(monthDays-1) + "&to=" + daysAgo(0),
		"/proof?from=" + daysAgo(20) + "&to=" + daysAgo(5) + "&payer=" + old.Payer,
		"/proof?date=" + daysAgo(15),
		"/batches?payer=" + old.Payer,
		"/batches?status=PARTLY_REJECTED",
		"/batches?currency=JPY",
		"/audit?actor=nobody",
		"/orders?payer=" + old.Payer,
		"/orders?min_amount=9000000&currency=BRL",
		"/orders?currency=EUR",
		"/orders?received_from=" + daysAgo(15) + "&received_to=" + daysAgo(15),
	}
	for _, status := range strings.Fields("pending held cancelled batched published consumed settled rejected") {
		addresses = append(addresses, "/orders?status="+status, "/search?q=Northwind&status="+status)
	}
	for _, text := range []string{
		old.ID, strings.ToLower(old.ID[:28]), "E1",
		old.Payee, strings.ToLower(old.Payee[:5]), commonPayee, "timber", "ltd",
		old.Account, old.Account[:6],
		old.Reference, "inv-12",
		"1,234.56", "BRL 1.234,56", "1,234",
		old.Payer, old.Payer + "-3",
		"nothing has this",
	} {
		addresses = append(addresses, "/search?q="+url.QueryEscape(text))
	}
	return addresses
}
