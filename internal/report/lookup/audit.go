package lookup

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// AuditEntry is one thing that somebody did.
type AuditEntry struct {
	ID      int64          `json:"id"`
	At      time.Time      `json:"at"`
	Actor   string         `json:"actor"`
	Action  string         `json:"action"`
	Subject string         `json:"subject"`
	Reason  string         `json:"reason"`
	Detail  map[string]any `json:"detail"`
	Person  string         `json:"person,omitempty" doc:"The key or sign-in behind the actor, if that is known."`
}

// AuditQuery chooses a page of the audit record.
type AuditQuery struct {
	AuditFilter
	// Cursor is the Next of the page before. Before may stand in for it, as the id of that page's last entry.
	Cursor string
	Before int64
	Limit  int
}

// AuditPage is some entries, the newest first.
type AuditPage struct {
	Entries []AuditEntry `json:"entries" nullable:"false"`
	Next    string       `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// Audit lists a page of the audit record.
func Audit(ctx context.Context, pool *pgxpool.Pool, q AuditQuery) (AuditPage, error) {
	if err := checkLimit(q.Limit); err != nil {
		return AuditPage{}, err
	}
	f, err := q.conditions(ctx, pool)
	if err != nil {
		return AuditPage{}, err
	}
	list := cursor.For[int64]("audit", q.AuditFilter)
	before, err := readCursor(list, q.Cursor)
	if err != nil {
		return AuditPage{}, err
	}
	if before = cmp.Or(before, q.Before); before > 0 {
		f.add("id < @before", store.Args{"before": before})
	}
	const selectEntries = `
		select id, at, actor, action, subject, reason, detail, coalesce(person, '') from settlement.audit`
	// One row beyond the limit shows whether there are more.
	query := selectEntries + f.where() + " order by id desc" + limitClause(q.Limit+1)
	var page AuditPage
	err = filteringTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		rows, _ := tx.Query(ctx, query, f.args) // CollectRows reports the error.
		page.Entries, err = pgx.CollectRows(rows, pgx.RowToStructByPos[AuditEntry])
		return err
	})
	if err != nil {
		return AuditPage{}, fmt.Errorf("read the audit record: %w", err)
	}
	if len(page.Entries) > q.Limit {
		page.Entries = page.Entries[:q.Limit]
		page.Next = list.After(page.Entries[q.Limit-1].ID)
	}
	for i := range page.Entries {
		inUTC(&page.Entries[i].At)
	}
	return page, nil
}

// filteringTx plans a query for its very values. For a common one it is best to read back from the newest entry, and
// for a rare one to scan the table.
const filteringTx = postgres.SnapshotTx + "; set local plan_cache_mode = force_custom_plan"
