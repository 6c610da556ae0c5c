package export

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/sheetwrite"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/auditwords"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/scheduler"
)

type auditRow struct {
	ID                                     int64
	At                                     time.Time
	Actor, Person, Action, Subject, Reason string
	// Detail is the stored JSON, so that no number in it passes through a float.
	Detail string
}

// maxSentenceLength counts characters, and fits a spreadsheet's cell even if each counts as two there.
const maxSentenceLength = 16_000

func (r auditRow) sentence(zone *time.Location) string {
	entry := auditwords.Entry{
		Actor: r.Actor, Action: r.Action, Subject: r.Subject, Detail: []byte(r.Detail), Zone: zone,
	}
	sentence := auditwords.Describe(entry).String()
	if utf8.RuneCountInString(sentence) > maxSentenceLength {
		return fmt.Sprintf("%.*s… (the detail has the rest)", maxSentenceLength, sentence)
	}
	return sentence
}

func auditColumns(zone *time.Location) []column[auditRow] {
	return []column[auditRow]{
		{"id", number, func(r auditRow) string { return strconv.FormatInt(r.ID, 10) }},
		{"at", moment, func(r auditRow) string { return timeCell(&r.At, zone) }},
		{"actor", text, func(r auditRow) string { return r.Actor }},
		{"person", text, func(r auditRow) string { return r.Person }},
		{"action", text, func(r auditRow) string { return r.Action }},
		{"subject", text, func(r auditRow) string { return r.Subject }},
		{"reason", text, func(r auditRow) string { return r.Reason }},
		{"sentence", text, func(r auditRow) string { return r.sentence(zone) }},
		// It is last, since only the last column of a workbook may be longer than a cell.
		{"detail", text, func(r auditRow) string { return r.Detail }},
	}
}

// Audit writes every entry that the filter chooses, the oldest first, and counts them.
func Audit(
	ctx context.Context, pool *pgxpool.Pool, filter lookup.AuditFilter, format Format, w io.Writer,
) (entries int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	schedules, _, err := scheduler.Load(ctx, pool)
	if err != nil {
		return 0, err
	}
	chosen, args, err := filter.Source(ctx, pool)
	if err != nil {
		return 0, err
	}
	query := `
		select id, at, actor, coalesce(person, ''), action, subject, reason, detail::text
		from ` + chosen + " order by id"
	columns := auditColumns(schedules[0].Location())
	err = write(w, format, "audit", headingsOf(columns), func(table sheetwrite.Table) ([]extraSheet, error) {
		return nil, postgres.LongReadTx.InTx(ctx, pool, func(tx pgx.Tx) error {
			rows, err := postgres.OpenCursor(ctx, tx, pgx.RowToStructByPos[auditRow], query, args)
			if err != nil {
				return err
			}
			return rows.Each(ctx, func(row auditRow) error {
				entries++
				return table.AddRow(cellsOf(columns, row))
			})
		})
	})
	if err != nil {
		return 0, fmt.Errorf("export the audit record: %w", err)
	}
	return entries, nil
}
