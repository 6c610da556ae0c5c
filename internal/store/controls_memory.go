package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store/locks"
)

// The tables intake_totals, recent_payments and known_accounts are the MEMORY of the controls. Each is kept
// while some payer's rules need it. This file fills one when it is turned on, and forgets what is too old.

const (
	// accountsKept is how long an account stays known after its latest order. It has a month to spare beyond two
	// years, since the time of that order is noted only once a month.
	accountsKept = (731 + 30) * 24 * time.Hour
	// totalsKept is SQL for longer than any day.
	totalsKept = "interval '48 hours'"
	// memoryTimeout bounds filling the memory, and forgetting.
	memoryTimeout = 30 * time.Minute
)

// ErrIntakeOpen means that a control was not turned on, because it could have missed orders that are being stored.
var ErrIntakeOpen = errors.New("the controls were not changed, because a transaction that stores or changes orders, " +
	"such as an import, is still open; try again when it has ended")

// memory is what some rules need to know of earlier orders. The durations say how far back.
type memory struct {
	totals             bool
	payments, accounts time.Duration
}

func (r ControlRules) memory() memory {
	needed := memory{totals: len(r.DailyTotal) > 0, payments: r.DuplicatesWithin}
	if r.NewAccounts || r.ChangedAccounts {
		needed.accounts = accountsKept
	}
	return needed
}

// memory is enough for every payer.
func (c Controls) memory() memory {
	needed := c.ControlRules.memory()
	for _, rules := range c.Payers {
		own := rules.memory()
		needed.totals = needed.totals || own.totals
		needed.payments = max(needed.payments, own.payments)
		needed.accounts = max(needed.accounts, own.accounts)
	}
	return needed
}

func (m memory) exceeds(other memory) bool {
	return m.totals && !other.totals || m.payments > other.payments || m.accounts > other.accounts
}

// needMoreMemoryThan reports whether that is so for any payer.
func (c Controls) needMoreMemoryThan(before Controls) bool {
	for _, named := range []map[string]ControlRules{c.Payers, before.Payers} {
		for payer := range named {
			if c.For(payer).memory().exceeds(before.For(payer).memory()) {
				return true
			}
		}
	}
	return c.ControlRules.memory().exceeds(before.ControlRules.memory())
}

// awaitForgetfulWriters waits for the transactions that write orders under the present controls. From then until tx
// ends, writers go on, and keep every memory.
func awaitForgetfulWriters(ctx context.Context, tx pgx.Tx) error {
	err := locks.ControlsMemory.Take(ctx, tx)
	if postgres.Is(err, postgres.LockNotAvailable) {
		return ErrIntakeOpen
	}
	return err
}

// Each of these statements adds what the memory lacks of the orders in its snapshot. Whatever is committed later keeps
// the memory itself, so nothing is missed or counted twice.
const (
	fillTotals = `
		insert into settlement.intake_totals
		select payer, currency, slot, sum(amount)
		from (
			select payer, currency, settlement.slot_of(received_at) as slot,
			       settlement.major_units(amount_minor, digits) as amount
			from settlement.order_records
			where received_at >= settlement.slot_of(now() - ` + totalsKept + `)
			  and attempt = 1 and withdrawn is distinct from 'CANCELLED'
			union all
			select payer, currency, slot, -amount from settlement.intake_totals) difference
		group by payer, currency, slot
		having sum(amount) <> 0`

	fillPayments = `
		insert into settlement.recent_payments
		select settlement.payment_key(
		           settlement.account_key(seed, payer, payee, payee_account, payee_agent),
		           currency, settlement.major_units(amount_minor, digits), reference, details ->> 'creditor_reference'),
		       received_at, id
		from settlement.order_records, settlement.controls
		where received_at > now() - (select payments_kept from settlement.controls)
		  and withdrawn is distinct from 'PRUNED'
		except
		select * from settlement.recent_payments`

	fillAccounts = `
		insert into settlement.known_accounts
		select settlement.account_key(seed, payer, payee, payee_account, payee_agent),
		       settlement.payee_key(seed, payer, payee), known_at
		from settlement.controls, (
			select payer, payee, payee_account, payee_agent, max(received_at) as known_at
			from settlement.order_records
			where received_at > now() - (select accounts_kept from settlement.controls) and withdrawn is null
			group by payer, payee, payee_account, payee_agent) paid
		except
		select * from settlement.known_accounts`
)

// fillMemory takes earlier orders into each memory that is needed and was not kept.
func fillMemory(ctx context.Context, tx pgx.Tx, kept, needed memory) error {
	var statements []string
	if needed.totals && !kept.totals {
		// This fails if PostgreSQL doesn't know the zone, which would otherwise stop intake.
		const checkZone = "select date_trunc('day', now(), day_zone) from settlement.controls"
		statements = append(statements, checkZone, fillTotals)
	}
	if needed.payments > kept.payments {
		statements = append(statements, fillPayments)
	}
	if needed.accounts > kept.accounts {
		statements = append(statements, fillAccounts)
	}
	if err := scanMemory(ctx, tx, statements...); err != nil {
		return fmt.Errorf("take earlier orders into account for the controls: %w", err)
	}
	return nil
}

// ForgetOldOrders removes from the memory what no control will ask for.
func ForgetOldOrders(ctx context.Context, pool *pgxpool.Pool) error {
	if err := postgres.InTx(ctx, pool, func(tx pgx.Tx) error { return forgetOldOrders(ctx, tx) }); err != nil {
		return fmt.Errorf("remove old orders from the memory of the controls: %w", err)
	}
	return nil
}

func forgetOldOrders(ctx context.Context, tx pgx.Tx) error {
	// A clock that has jumped ahead must not empty the memory.
	if err := TellHostTime(ctx, tx); err != nil {
		return err
	}
	var isBeingFilled bool
	err := tx.QueryRow(ctx, "select settlement.memory_is_being_filled()").Scan(&isBeingFilled)
	if err != nil || isBeingFilled {
		return err
	}
	// A submission is judged as of its stamp, which may be from a while ago.
	const anHourAgo = "settlement.book_time() - interval '1 hour'"
	return scanMemory(ctx, tx, `
		delete from settlement.intake_totals where ctid = any (array(
			select ctid from settlement.intake_totals
			where slot < (select `+anHourAgo+` - `+totalsKept+`)
			for update skip locked))`, `
		delete from settlement.recent_payments
		where received_at < (select coalesce(`+anHourAgo+` - payments_kept, 'infinity') from settlement.controls)`, `
		delete from settlement.known_accounts
		where known_at < (select coalesce(`+anHourAgo+` - accounts_kept, 'infinity') from settlement.controls)`)
}

// scanMemory runs statements that read whole tables, which our transactions are otherwise set to avoid.
func scanMemory(ctx context.Context, tx pgx.Tx, statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, memoryTimeout)
	defer cancel()
	const setScans = `
		select set_config('enable_seqscan', @on, true), set_config('enable_bitmapscan', @on, true),
		       set_config('enable_sort', @on, true)`
	var batch pgx.Batch
	batch.Queue(setScans, Args{"on": "on"})
	for _, statement := range statements {
		batch.Queue(statement)
	}
	batch.Queue(setScans, Args{"on": "off"})
	return tx.SendBatch(ctx, &batch).Close()
}
