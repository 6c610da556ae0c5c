package bank

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

func storeReport(ctx context.Context, tx pgx.Tx, report Report, results []store.BankResult) (err error) {
	for i, f := range report.Files {
		row := store.BankFileReport{FileID: f.ID, FirstFileID: f.ReadingID, ReadBy: f.ReadBy}
		if row.Report, err = json.Marshal(f); err != nil {
			return err
		}
		if i == 0 {
			if row.Changes, err = json.Marshal(report.Changes); err != nil {
				return err
			}
		}
		if err := store.AddBankFileReport(ctx, tx, row); err != nil {
			return err
		}
	}
	if len(results) == 0 {
		return nil
	}
	return store.AddBankResults(ctx, tx, results)
}

func decodeFileReports(rows ...store.BankFileReport) ([]FileReport, error) {
	reports := make([]FileReport, len(rows))
	for i, row := range rows {
		reports[i] = FileReport{
			ID: row.FileID, Name: row.Name, ReadAt: row.ReadAt, ReadBy: row.ReadBy, ReadingID: row.FirstFileID,
		}
		if row.Report == nil {
			continue
		}
		if err := json.Unmarshal(row.Report, &reports[i]); err != nil {
			return nil, fmt.Errorf("the report of file %d: %w", row.FileID, err)
		}
	}
	return reports, nil
}

// ListFiles gives the files with an id below beforeID, the latest first.
func ListFiles(ctx context.Context, db postgres.DB, beforeID int64, limit int) ([]FileReport, error) {
	rows, err := store.ListBankFileReports(ctx, db, beforeID, limit)
	if err != nil {
		return nil, err
	}
	return decodeFileReports(rows...)
}

// FindFile returns store.ErrNotFound if there is no such file.
func FindFile(ctx context.Context, db postgres.DB, id int64) (FileReport, error) {
	row, err := store.ReadBankFileReport(ctx, db, id)
	if err != nil {
		return FileReport{}, fmt.Errorf("the bank's file %d: %w", id, err)
	}
	reports, err := decodeFileReports(row)
	if err != nil {
		return FileReport{}, err
	}
	return reports[0], nil
}

// FindReport takes a file's ReadingID, and returns store.ErrNotFound for any other number.
func FindReport(ctx context.Context, db postgres.DB, readingID int64) (report Report, err error) {
	rows, err := store.BankFilesReadTogether(ctx, db, readingID)
	if err != nil {
		return report, err
	}
	if len(rows) == 0 {
		return report, fmt.Errorf("reading %d: %w", readingID, store.ErrNotFound)
	}
	if report.Files, err = decodeFileReports(rows...); err != nil {
		return report, err
	}
	return report, json.Unmarshal(rows[0].Changes, &report.Changes)
}
