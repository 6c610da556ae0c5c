package lookup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/auditwords"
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

	Sentence string `json:"sentence" doc:"What was decided, for people. Its wording may change."`
	// Words is Sentence in parts, some of which name a thing.
	Words auditwords.Sentence `json:"-"`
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
	search, err := q.search(ctx, pool)
	if err != nil {
		return AuditPage{}, err
	}
	list := cursor.For[int64]("audit", q.AuditFilter)
	before, err := readCursor(list, q.Cursor)
	if err != nil {
		return AuditPage{}, err
	}
	var page AuditPage
	err = auditTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		// One row beyond the limit shows whether there are more.
		page.Entries, err = search.newest(ctx, tx, cmp.Or(before, q.Before), q.Limit+1)
		return err
	})
	if err != nil {
		return AuditPage{}, fmt.Errorf("read the audit record: %w", err)
	}
	if len(page.Entries) > q.Limit {
		page.Entries = page.Entries[:q.Limit]
		page.Next = list.After(page.Entries[q.Limit-1].ID)
	}
	return page, nil
}

// filteringTx plans a query for its very values.
const filteringTx = postgres.SnapshotTx + "; set local plan_cache_mode = force_custom_plan"

// auditTx starts no parallel workers, which would take far longer than the search of a block that they were to help.
const auditTx = filteringTx + "; set local max_parallel_workers_per_gather = 0"

// auditBlock is how many ids share a tag "block:N". It is the number in settlement.audit_tags.
const auditBlock = 32768

// newest gives up to limit entries. If before is above 0, their ids are lower than it.
//
// The index of tags can't give entries in order, so all that it finds must be read and sorted. Asking for one block of
// ids at a time, the newest first, keeps that small for a filter that fits half of the record.
func (s *auditSearch) newest(ctx context.Context, tx pgx.Tx, before int64, limit int) ([]AuditEntry, error) {
	lowest, highest, err := s.rangeOfIDs(ctx, tx)
	if err != nil {
		return nil, err
	}
	if before > 0 {
		highest = min(highest, before-1)
	}
	entries := []AuditEntry{}
	for highest >= lowest && highest > 0 && len(entries) < limit {
		block := highest / auditBlock
		source, args := s.source(fmt.Sprint("block:", block))
		args["lowest"], args["highest"] = max(lowest, block*auditBlock), highest
		rows, _ := tx.Query(ctx, `
			select id, at, actor, action, subject, reason, detail::text, coalesce(person, '')
			from `+source+` and id between @lowest and @highest
			order by id desc`+limitClause(limit-len(entries)), args) // AppendRows reports the error.
		if entries, err = pgx.AppendRows(entries, rows, s.scanEntry); err != nil {
			return nil, err
		}
		err = tx.QueryRow(ctx, "select coalesce(max(id), 0) from settlement.audit where id < @start",
			store.Args{"start": block * auditBlock}).Scan(&highest)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// rangeOfIDs gives the ids between which the entries of the search's days lie, or zeros if there is none.
func (s *auditSearch) rangeOfIDs(ctx context.Context, tx pgx.Tx) (lowest, highest int64, err error) {
	days := "settlement.audit"
	if len(s.days.conditions) > 0 {
		// Ids needn't follow times, as a clock can be put back. "offset 0" has this read the index of times, where the
		// planner would walk through the ids until it met one of the days.
		days = "(select id from settlement.audit" + s.days.where() + " offset 0) days"
	}
	err = tx.QueryRow(ctx, "select coalesce(min(id), 0), coalesce(max(id), 0) from "+days, s.days.args).
		Scan(&lowest, &highest)
	return lowest, highest, err
}

func (s *auditSearch) scanEntry(row pgx.CollectableRow) (AuditEntry, error) {
	var e AuditEntry
	var detail []byte
	if err := row.Scan(&e.ID, &e.At, &e.Actor, &e.Action, &e.Subject, &e.Reason, &detail, &e.Person); err != nil {
		return e, err
	}
	inUTC(&e.At)
	e.Words = auditwords.Describe(
		auditwords.Entry{Actor: e.Actor, Action: e.Action, Subject: e.Subject, Detail: detail, Zone: s.zone})
	e.Sentence = e.Words.String()
	return e, json.Unmarshal(detail, &e.Detail)
}
