package ops

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/store"
)

// BankFilePage is some of the files that have been read, the latest first.
type BankFilePage struct {
	Files []bank.FileReport
	Next  string
}

// BankFilesRead lists a page of the bank's files.
func (s *Service) BankFilesRead(ctx context.Context, caller Caller, paging Paging) (page BankFilePage, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return page, err
	}
	list := cursor.For[int64]("bank files")
	before, err := startOfPage(list, paging)
	if err != nil {
		return page, err
	}
	page.Files, err = bank.ListFiles(ctx, s.pool, cmp.Or(before, math.MaxInt64), paging.Limit+1)
	if len(page.Files) > paging.Limit {
		page.Files = page.Files[:paging.Limit]
		page.Next = list.After(page.Files[paging.Limit-1].ID)
	}
	return page, err
}

// BankReport says what some files did when they were read together. It takes their ReadingID.
func (s *Service) BankReport(ctx context.Context, caller Caller, readingID int64) (bank.Report, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return bank.Report{}, err
	}
	return bank.FindReport(ctx, s.pool, readingID)
}

// BankLinePage is one of the bank's files, with some of its statuses or entries.
type BankLinePage struct {
	File  bank.FileReport
	Lines []bank.Line
	Next  string
}

// BankFileLines lists a page of a file's lines that have a result. An empty result stands for any.
func (s *Service) BankFileLines(
	ctx context.Context, caller Caller, fileID int64, result bank.EntryResult, paging Paging,
) (page BankLinePage, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return page, err
	}
	if result != "" && !slices.Contains(bank.Results, result) {
		return page, invalid("result", "is none that a line can have")
	}
	list := cursor.For[int64]("bank file lines", fileID, result)
	after, err := startOfPage(list, paging)
	if err != nil {
		return page, err
	}
	if page.File, err = bank.FindFile(ctx, s.pool, fileID); err != nil {
		return page, err
	}
	page.Lines, err = bank.ListLines(ctx, s.pool, store.BankResultQuery{
		FileID: fileID, Result: string(result), AfterEvidenceID: after, Limit: paging.Limit + 1,
	})
	if len(page.Lines) > paging.Limit {
		page.Lines = page.Lines[:paging.Limit]
		page.Next = list.After(page.Lines[paging.Limit-1].EvidenceID)
	}
	return page, err
}
