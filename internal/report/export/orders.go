package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/sheetwrite"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
)

// OrderQuery says which orders to export, and how.
type OrderQuery struct {
	// With no dates, the period is today's business date.
	lookup.Period
	// Payers are codes in their normal form. With none, all are exported.
	Payers []string
	Format Format
	// AllowDifferences writes the file even if its totals are not the proof's.
	AllowDifferences bool
}

// OrderSummary says what an export of orders has.
type OrderSummary struct {
	BusinessDate string             `json:"business_date"`
	Timezone     string             `json:"timezone"`
	Final        bool               `json:"final"`
	Balanced     bool               `json:"balanced"`
	Rows         int64              `json:"rows"`
	PrunedRows   int64              `json:"pruned_rows"`
	Lines        []proof.ReportLine `json:"lines"`
	// Differences are between the file's totals and Lines.
	Differences []string `json:"differences,omitempty"`
}

// ErrDiffers is wrapped by the error for an export whose totals are not the proof's.
var ErrDiffers = errors.New("the orders don't add up to the proof")

// Orders writes a row for each attempt that has a part in a range's proof, as it stood at the range's end. It adds up
// the rows, and compares them with the proof as it is in the same snapshot of the book.
func Orders(ctx context.Context, pool *pgxpool.Pool, q OrderQuery, w io.Writer) (summary OrderSummary, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	days, err := proof.FindRange(ctx, pool, q.Period)
	if err != nil {
		return summary, err
	}
	err = write(w, q.Format, "orders", headingsOf(orderColumns), func(table sheetwrite.Table) ([]extraSheet, error) {
		var report proof.Report
		err := postgres.LongReadTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
			if report, err = days.AddUp(ctx, tx); err != nil {
				return err
			}
			report = report.Of(q.Payers)
			summary, err = addOrders(ctx, tx, table, report, q.Payers)
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(summary.Differences) > 0 && !q.AllowDifferences {
			return nil, differsError(summary.Differences)
		}
		return sheetsBesideOrders(report, summary.Differences)
	})
	return summary, err
}

func differsError(differences []string) error {
	const maxNamed = 5
	named := strings.Join(differences[:min(len(differences), maxNamed)], "; ")
	if len(differences) > maxNamed {
		named += fmt.Sprintf("; and %d more", len(differences)-maxNamed)
	}
	return fmt.Errorf("nothing was exported, because %w: %s", ErrDiffers, named)
}

// sheetsBesideOrders gives the proof's lines, with any gaps and differences.
func sheetsBesideOrders(report proof.Report, differences []string) (sheets []extraSheet, err error) {
	sections, err := report.Sections()
	for _, section := range sections {
		if section.Name == "proof" || section.Name == "gaps" {
			sheets = append(sheets, section)
		}
	}
	if len(differences) > 0 {
		section := proof.Section{Name: "differences", Headings: []string{"difference"}}
		for _, difference := range differences {
			section.Rows = append(section.Rows, []string{difference})
		}
		sheets = append(sheets, section)
	}
	return sheets, err
}

func addOrders(
	ctx context.Context, tx pgx.Tx, table sheetwrite.Table, report proof.Report, payers []string,
) (OrderSummary, error) {
	summary := OrderSummary{
		BusinessDate: report.BusinessDate,
		Timezone:     report.Timezone,
		Final:        report.Final,
		Balanced:     report.Balanced,
		Lines:        report.Lines,
	}
	totals := proof.NewTotals()
	err := eachOrderRow(ctx, tx, report, payers, func(row *orderRow) error {
		summary.Rows++
		if row.Pruned {
			summary.PrunedRows++
		}
		totals.Add(row.part)
		return table.AddRow(cellsOf(orderColumns, row))
	})
	if err != nil {
		return summary, fmt.Errorf("export the orders: %w", err)
	}
	summary.Differences = totals.Differences(report)
	return summary, nil
}

// eachOrderRow has the bookings of one batch in memory at a time, since a batch's attempts come together.
func eachOrderRow(
	ctx context.Context, tx pgx.Tx, report proof.Report, payers []string, use func(*orderRow) error,
) error {
	zone, err := time.LoadLocation(report.Timezone)
	if err != nil {
		return err
	}
	reader, err := bank.NewBookingReader(ctx, tx, report.Until)
	if err != nil {
		return err
	}
	attempts, err := openAttempts(ctx, tx, report.From, report.Until, payers)
	if err != nil {
		return err
	}
	// The cursor has its plan. What follows are look-ups by key.
	if err := postgres.StayOnIndexes(ctx, tx); err != nil {
		return err
	}
	var batchID string
	var bookings bank.BatchBookings
	return attempts.Each(ctx, func(a attempt) (err error) {
		row := &orderRow{attempt: a, part: a.partInProof(), zone: zone}
		if a.BatchID == "" {
			return use(row)
		}
		if a.BatchID != batchID {
			batchID = a.BatchID
			if bookings, err = reader.Read(ctx, batchID); err != nil {
				return fmt.Errorf("batch %s: %w", batchID, err)
			}
			row.batchCharges = bookings.Charges
		}
		row.booking = bookings.Orders[a.ID]
		return use(row)
	})
}
