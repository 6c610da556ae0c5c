package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/local"
)

const (
	monthDays = 30
	// The bank rejects one order in so many.
	rejectedEvery = 4999
	// yearlyCutoff leaves every close to the benchmark.
	yearlyCutoff = "0 0 12 29 2 *"
)

// busyMonth is a book that has taken n orders over 30 days, of which today is the last. It is made by the product
// itself, while the database's clock is moved from day to day. Each day, the bank settles the orders of the day before
// but for a few, and those are requeued.
func busyMonth(n int) seed {
	fill := func(ctx context.Context, s *site) error {
		if n < monthDays*ordersPerCall {
			return errors.New("a month needs orders on every day; pass --orders 40000 or more")
		}
		if err := s.startMonth(ctx); err != nil {
			return err
		}
		srv, err := s.serve(ctx, yearlyCutoff, "")
		if err != nil {
			return err
		}
		if err := s.consume(ctx, ignoreBatch); err != nil {
			return err
		}
		firstOf := func(day int) int { return day * (n / ordersPerCall) / monthDays * ordersPerCall }
		for day := range monthDays {
			if err := s.liveDay(ctx, srv, day, firstOf(day), firstOf(day+1)); err != nil {
				return fmt.Errorf("day %d: %w", day+1, err)
			}
			fmt.Fprintf(os.Stderr, "day %d of %d is in the book\n", day+1, monthDays)
		}
		return s.exec(ctx, local.RealClock)
	}
	return seed{name: "month", fill: fill}
}

func (s *site) startMonth(ctx context.Context) error {
	if err := s.exec(ctx, local.ShiftableClock); err != nil {
		return err
	}
	s.db.Reset() // Open connections may have plans with the real clock.
	if err := s.moveClockTo(ctx, 0); err != nil {
		return err
	}
	return s.exec(ctx, "update settlement.schedules set decided_through = now()")
}

// moveClockTo sets the database's clock to the morning of a day of the month, or for the last day puts it right.
func (s *site) moveClockTo(ctx context.Context, day int) error {
	var shift time.Duration
	if day < monthDays-1 {
		morning := time.Now().Truncate(24*time.Hour).AddDate(0, 0, day-(monthDays-1)).Add(9 * time.Hour)
		shift = time.Until(morning)
	}
	_, err := s.db.Exec(ctx, `
		with believed as (update settlement.clock set believed_at = public.real_clock() + @shift::interval)
		update public.clock_shift set shift = @shift::interval`, pgx.StrictNamedArgs{"shift": shift})
	return err
}

// liveDay takes the orders from first up to end. The last day is still under way: half of its orders are pending,
// and its rejected orders wait for a decision.
func (s *site) liveDay(ctx context.Context, srv *server, day, first, end int) error {
	isToday := day == monthDays-1
	if err := s.moveClockTo(ctx, day); err != nil {
		return err
	}
	rejected, err := s.hearFromBank(ctx, first)
	if err != nil {
		return err
	}
	if rejected > 0 && !isToday {
		err := s.command(ctx, new(any), "orders", "bulk", "requeue", "--status", "rejected", "--reason", "bench")
		if err != nil {
			return err
		}
	}
	afterClose := end
	if isToday {
		afterClose -= (end - first) / ordersPerCall / 2 * ordersPerCall
	}
	if err := srv.submitToSuppliers(first, afterClose-first); err != nil {
		return err
	}
	if err := s.closeByHand(ctx); err != nil {
		return err
	}
	const allConsumed = "select not exists (select from settlement.batch_states where consumed_at is null)"
	if err := s.await(ctx, 200*time.Millisecond, allConsumed); err != nil {
		return err
	}
	return srv.submitToSuppliers(afterClose, end-afterClose)
}

// closeByHand closes a window. If Kafka is slow to take its batches, it leaves them to serve's reconcile job.
func (s *site) closeByHand(ctx context.Context) error {
	out, err := s.settlebatch(ctx, "close", "--reason", "bench", "--json").Output()
	var window struct{ Closed bool }
	if json.Unmarshal(out, &window) != nil || !window.Closed {
		return errors.Join(fmt.Errorf("the window did not close: %.500s", out), err)
	}
	return nil
}

// hearFromBank reads a status report on every unanswered batch. Their orders are all before the one numbered end.
func (s *site) hearFromBank(ctx context.Context, end int) (rejected int, err error) {
	rows, _ := s.db.Query(ctx, "select id, payer, order_count from settlement.batches where status = 'CONSUMED'")
	batchOfPayer := map[string]string{}
	var batchID, payer string
	var orders, unanswered int
	report := []string{"batch_id,order_id,status,reason"}
	_, err = pgx.ForEachRow(rows, []any{&batchID, &payer, &orders}, func() error {
		batchOfPayer[payer] = batchID
		unanswered += orders
		report = append(report, batchID+",,ACSC,")
		return nil
	})
	if err != nil || unanswered == 0 {
		return 0, err
	}
	// Requeued orders are counted in unanswered too, so this starts well inside the day.
	for i := end - unanswered*9/10; i < end; i += rejectedEvery {
		o := orderOf(i, usualPayers)
		report = append(report, batchOfPayer[o.Payer]+","+o.ID+",RJCT,AC04")
		rejected++
	}
	return rejected, s.commandOnFile(ctx, new(any), strings.Join(report, "\n"), "bank", "status")
}

func (srv *server) submitToSuppliers(first, n int) error {
	return inParallel(n/ordersPerCall, callers, func(call int) error {
		orders := make([]order, ordersPerCall)
		for i := range orders {
			orders[i] = orderToSupplier(first + call*ordersPerCall + i)
		}
		body := bulkBody(orders)
		return srv.withClient(func(c *client) error { return c.do("POST", "/v1/orders/bulk", body) })
	})
}

const (
	suppliers = 200_000
	// commonPayee gets every eleventh order.
	commonPayee = "Northwind Logistics Ltd"
)

var (
	syllables = strings.Fields("ba ce di fo gu ha je ki lo mu na pe qui ro su ta ve wi xo yu zé mar")
	trades    = strings.Fields("Bakery Freight Metals Printing Software Textiles Timber")
)

// orderToSupplier is orderOf with a payee's name and account, as people search for them.
func orderToSupplier(i int) order {
	o := orderOf(i, usualPayers)
	supplier := 0
	o.Payee = commonPayee
	if i%11 != 0 {
		supplier = 1 + i*7919%suppliers
		o.Payee = supplierName(supplier)
	}
	o.Account = fmt.Sprintf("%04d%08d", supplier%997, supplier*389)
	return o
}

// supplierName gives each supplier a name of its own, such as "Cedifogu Timber Ltd".
func supplierName(supplier int) string {
	var name string
	for range 4 {
		name += syllables[supplier%len(syllables)]
		supplier /= len(syllables)
	}
	return strings.ToUpper(name[:1]) + name[1:] + " " + trades[len(name)%len(trades)] + " Ltd"
}
