package lookup

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// Each of these gives a problem for each bank.

// bankTally is how many things are wrong at a bank, one of them, and since when.
type bankTally struct {
	Bank    string
	Count   int
	Example string
	Since   time.Time
}

// stakeIn narrows a query for the ids of batches to those whose gateway "g" is the bank's.
func (t bankTally) stakeIn(selectIDs string) *stake {
	return stakeInBatches(selectIDs+" and g.bank = @bank", store.Args{"bank": t.Bank})
}

func (in inspector) eachBank(ctx context.Context, query string, describe func(bankTally) Problem) ([]Problem, error) {
	scan := func(row pgx.CollectableRow) (Problem, error) {
		tally, err := pgx.RowToStructByPos[bankTally](row)
		return describe(tally), err
	}
	return collect(ctx, in.pool, scan, query+" group by g.bank order by g.bank", nil)
}

func (in inspector) uploadsInDoubt(ctx context.Context) ([]Problem, error) {
	query := "select g.bank, count(*), min(u.batch_id), min(u.changed_at) from " + store.UploadsInDoubt
	return in.eachBank(ctx, query, func(t bankTally) Problem {
		const summary = "It has been in doubt for %s whether bank %s has %s, such as %s. Each stops its payer."
		batches := render.Count(t.Count, "batch", "batches")
		return Problem{
			Kind:     "uploads_in_doubt",
			Summary:  fmt.Sprintf(summary, in.age(t.Since), t.Bank, batches, t.Example),
			NextStep: "Run `settlebatch gateway list`, and ask the bank.",
			stake:    t.stakeIn("select u.batch_id from " + store.UploadsInDoubt),
		}
	})
}

func (in inspector) lateUploads(ctx context.Context) ([]Problem, error) {
	query := "select g.bank, count(*), min(b.id), min(due.at) from " + store.LateUploads
	return in.eachBank(ctx, query, func(t bankTally) Problem {
		const summary = "%s late for the deadline of bank %s, by up to %s, such as %s."
		uploadsAre := render.Count(t.Count, "upload is", "uploads are")
		return Problem{
			Kind:    "late_uploads",
			Summary: fmt.Sprintf(summary, uploadsAre, t.Bank, in.age(t.Since), t.Example),
			NextStep: "Check that `settlebatch gateway --bank " + t.Bank + "` is running, and read its log. " +
				"If the bank can't wait, run `settlebatch gateway by-hand`.",
			stake: t.stakeIn("select b.id from " + store.LateUploads),
		}
	})
}

func (in inspector) unreadableFiles(ctx context.Context) ([]Problem, error) {
	query := "select g.bank, count(*), min(f.name), min(f.found_at) from " + store.UnreadableFiles
	return in.eachBank(ctx, query, func(t bankTally) Problem {
		const summary = "%s of bank %s can't be read, the oldest for %s."
		return Problem{
			Kind:     "unreadable_files",
			Summary:  fmt.Sprintf(summary, render.Count(t.Count, "file", "files"), t.Bank, in.age(t.Since)),
			NextStep: "Run `settlebatch gateway list`.",
		}
	})
}

const selectTroubles = `
	select g.bank, count(*), min(t.error), min(t.since)
	from settlement.gateway_troubles t join settlement.gateways g using (consumer_group)
	where `

func (in inspector) changedHostKeys(ctx context.Context) ([]Problem, error) {
	return in.eachBank(ctx, selectTroubles+store.HostKeyChanged, func(t bankTally) Problem {
		return Problem{
			Kind:     "host_key_changed",
			Summary:  fmt.Sprintf("The gateway of bank %s stopped %s ago: %s.", t.Bank, in.age(t.Since), t.Example),
			NextStep: gateway.HostKeyAdvice(t.Bank),
		}
	})
}

func (in inspector) unreachableBanks(ctx context.Context) ([]Problem, error) {
	return in.eachBank(ctx, selectTroubles+store.BankUnreachable, func(t bankTally) Problem {
		const summary = "The gateway of bank %s has been failing for %s: %s."
		return Problem{
			Kind:     "bank_unreachable",
			Summary:  fmt.Sprintf(summary, t.Bank, in.age(t.Since), t.Example),
			NextStep: "Run `settlebatch doctor --bank " + t.Bank + "`. The gateway tries again by itself.",
		}
	})
}
