package simulation

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/dev/sandbank"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement"
)

const (
	// maxRunOutDays is far more than the last return, its requeue and their files need.
	maxRunOutDays = 30
	// maxOrdersPerDay is for each payer.
	maxOrdersPerDay = 6
)

// robot is the caller that submits orders and reads the bank's files.
var robot = ops.ShellUser("robot", nil)

// live goes through the days and the run-out, and checks the book. It stops at the first fault.
func (w *world) live(ctx context.Context, days int) error {
	for w.day < days {
		if err := w.submitOrders(ctx); err != nil {
			return err
		}
		if err := w.passDay(ctx); err != nil {
			return err
		}
		w.report.Days++
	}

	w.quiet = true
	w.bank.Calm()
	for range maxRunOutDays {
		if err := w.passDay(ctx); err != nil {
			return err
		}
		atRest, err := w.isAtRest(ctx)
		if err != nil {
			return err
		}
		if atRest {
			break
		}
	}
	return w.checkEnd(ctx)
}

func (w *world) passDay(ctx context.Context) error {
	if err := w.closeWindow(ctx); err != nil {
		return err
	}
	if err := w.deliver(ctx); err != nil {
		return err
	}
	w.bank.EndDay()
	for _, file := range w.bank.Collect() {
		if err := w.read(ctx, file); err != nil {
			return fmt.Errorf("read %s: %w", file.Name, err)
		}
		if err := w.beCareless(ctx); err != nil {
			return err
		}
	}
	if err := w.beDiligent(ctx); err != nil {
		return err
	}
	if err := w.beCareless(ctx); err != nil {
		return err
	}
	return w.nextDay(ctx)
}

func (w *world) submitOrders(ctx context.Context) error {
	var orders []settlement.Order
	for _, p := range w.payers {
		if !w.chance(60) {
			continue
		}
		for range 1 + w.random.IntN(maxOrdersPerDay) {
			for _, id := range w.nextIDs(p) {
				order := w.newOrder(p, id)
				if w.lastInvoice[p.Code]%shopInterval == 0 {
					var err error
					if order, err = fromShop(order); err != nil {
						return err
					}
					w.report.Events[longID]++
				}
				orders = append(orders, order)
				w.byReference[order.Reference] = order
				w.orders = append(w.orders, orderKey{p.Code, order.ID})
			}
		}
	}
	if len(orders) == 0 {
		return nil
	}
	w.report.Orders += len(orders)
	if _, err := w.service.SubmitOrders(ctx, robot, orders...); err != nil {
		return fmt.Errorf("submit orders: %w", err)
	}
	return nil
}

func (w *world) read(ctx context.Context, file sandbank.File) error {
	w.answers[file.Name] = file
	w.report.Files++
	in, err := ops.Upload(file.Name, file.Content, table.Options{})
	if err != nil {
		return err
	}
	var parsed bankfile.File
	if file.IsStatement {
		parsed, err = ops.ParseStatements(in, bankfile.Options{Debits: "negative"})
	} else {
		parsed, err = ops.ParseStatusReport(in, bankfile.Options{})
	}
	if err != nil {
		return err
	}
	_, err = w.service.ReadBankFiles(ctx, robot, ops.BankFiles{Files: []bankfile.File{parsed}})
	return err
}
