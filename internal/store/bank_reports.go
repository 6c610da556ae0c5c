package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table bank_file_reports has what reading each file did, and bank_results what became of each of its statuses and
// entries. Both are written once, with the file, and only shown to people. Package bank defines the JSON.

// BankFileReport is a file that has been read. Of one that an earlier release read, only the first three are known.
type BankFileReport struct {
	FileID int64
	Name   string
	ReadAt time.Time
	// FirstFileID is the first of the files that were read together. Only that one has Changes.
	FirstFileID     int64
	ReadBy          string
	Report, Changes []byte
}

// AddBankFileReport stores a report. Its Name and ReadAt are the file's, and are not used.
func AddBankFileReport(ctx context.Context, db postgres.DB, r BankFileReport) error {
	_, err := db.Exec(ctx, `
		insert into settlement.bank_file_reports (file_id, first_file_id, read_by, report, changes)
		values (@file_id, @first_file_id, @read_by, @report, @changes)`,
		Args{
			"file_id":       r.FileID,
			"first_file_id": r.FirstFileID,
			"read_by":       r.ReadBy,
			"report":        r.Report,
			"changes":       r.Changes,
		})
	return err
}

const selectBankFileReports = `
	select f.id, f.name, f.read_at, coalesce(r.first_file_id, 0), coalesce(r.read_by, ''), r.report, r.changes
	from settlement.bank_files f left join settlement.bank_file_reports r on r.file_id = f.id`

// ListBankFileReports gives the files with an id below beforeID, the latest first.
func ListBankFileReports(ctx context.Context, db postgres.DB, beforeID int64, limit int) ([]BankFileReport, error) {
	return collect(ctx, db, pgx.RowToStructByPos[BankFileReport],
		selectBankFileReports+" where f.id < @before_id order by f.id desc limit @limit",
		Args{"before_id": beforeID, "limit": limit})
}

// ReadBankFileReport returns ErrNotFound if there is no such file.
func ReadBankFileReport(ctx context.Context, db postgres.DB, fileID int64) (BankFileReport, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[BankFileReport],
		selectBankFileReports+" where f.id = @id", Args{"id": fileID})
}

// BankFilesReadTogether gives the files of one reading, in order.
func BankFilesReadTogether(ctx context.Context, db postgres.DB, firstFileID int64) ([]BankFileReport, error) {
	return collect(ctx, db, pgx.RowToStructByPos[BankFileReport],
		selectBankFileReports+" where r.first_file_id = @id order by f.id", Args{"id": firstFileID})
}

// BankResult is how a status or an entry was accounted for.
type BankResult struct {
	FileID, EvidenceID int64
	Result, Detail     string
}

// AddBankResults stores results.
func AddBankResults(ctx context.Context, tx pgx.Tx, results []BankResult) error {
	columns := []string{"file_id", "evidence_id", "result", "detail"}
	rows := pgx.CopyFromSlice(len(results), func(i int) ([]any, error) {
		r := results[i]
		return []any{r.FileID, r.EvidenceID, r.Result, r.Detail}, nil
	})
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"settlement", "bank_results"}, columns, rows)
	return err
}

// BankResultQuery chooses a page of one file's results. An empty Result stands for any.
type BankResultQuery struct {
	FileID, AfterEvidenceID int64
	Result                  string
	Limit                   int
}

// ListBankResults gives them in the order of the file.
func ListBankResults(ctx context.Context, db postgres.DB, q BankResultQuery) ([]BankResult, error) {
	return collect(ctx, db, pgx.RowToStructByPos[BankResult], `
		select file_id, evidence_id, result, detail from settlement.bank_results
		where file_id = @file_id and evidence_id > @after and @result in ('', result)
		order by evidence_id limit @limit`,
		Args{"file_id": q.FileID, "after": q.AfterEvidenceID, "result": q.Result, "limit": q.Limit})
}

// BreakSubject says what a break is about: a status or an entry or, with no EvidenceID, an order or a batch.
type BreakSubject struct {
	BreakID, EvidenceID int64
	BatchID, OrderID    string
}

// BreaksOpenedByFile gives those of a file's breaks that are about the evidence, or about one of the orders. An empty
// order id stands for a whole batch.
func BreaksOpenedByFile(
	ctx context.Context, db postgres.DB, fileID int64, evidenceIDs []int64, orderIDs []string,
) ([]BreakSubject, error) {
	return collect(ctx, db, pgx.RowToStructByPos[BreakSubject], `
		select id, coalesce(evidence_id, 0), batch_id, order_id from settlement.breaks
		where file_id = @file_id
		  and (evidence_id = any (@evidence_ids) or coalesce(evidence_id, 0) = 0 and order_id = any (@order_ids))
		order by id`,
		Args{"file_id": fileID, "evidence_ids": evidenceIDs, "order_ids": orderIDs})
}
