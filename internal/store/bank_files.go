package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table bank_files has each file that has been read, so that none counts twice. The table bank_entries has the
// digests by which the first release knew entries. We go on adding to it, for that release's replicas. Whoever adds to
// either has the lock locks.Bank.

// FileDigests identify what a file says.
type FileDigests struct {
	Content []byte
	// FirstRelease covers less, so two files that differ may share it.
	FirstRelease []byte
}

func (d FileDigests) with(args Args) Args {
	args["content"] = d.Content
	args["first_release"] = d.FirstRelease
	return args
}

// FindBankFile gives the id of a file that says the same, or ErrNotFound.
func FindBankFile(ctx context.Context, db postgres.DB, digests FileDigests) (id int64, err error) {
	return collectOne(ctx, db, pgx.RowTo[int64], `
		select id from settlement.bank_files where content_digest = encode(@content, 'hex')
		union all
		select id from settlement.bank_files where digest = encode(@first_release, 'hex') and content_digest is null`,
		digests.with(Args{}))
}

// AddBankFile records a file, and gives its id.
func AddBankFile(ctx context.Context, db postgres.DB, digests FileDigests, name string) (id int64, err error) {
	return collectOne(ctx, db, pgx.RowTo[int64], `
		insert into settlement.bank_files (digest, content_digest, name)
		select case when exists (select from settlement.bank_files where digest = older) then content else older end,
		       content, @name
		from encode(@first_release, 'hex') older, encode(@content, 'hex') content
		returning id`,
		digests.with(Args{"name": name}))
}

// LatestBankFile gives the id of the file that was read last, or zero.
func LatestBankFile(ctx context.Context, db postgres.DB) (id int64, err error) {
	return collectOne(ctx, db, pgx.RowTo[int64], "select coalesce(max(id), 0) from settlement.bank_files", nil)
}

// AddBankEntries records the digests of entries, and gives back those of entries that the first release has counted.
func AddBankEntries(ctx context.Context, db postgres.DB, digests [][]byte) ([][]byte, error) {
	return collect(ctx, db, pgx.RowTo[[]byte], `
		with added as (
			insert into settlement.bank_entries select unnest(@digests::bytea[]), true on conflict do nothing)
		select digest from settlement.bank_entries where digest = any (@digests) and has_evidence is null`,
		Args{"digests": digests})
}
