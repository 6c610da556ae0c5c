package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table gateway_files has the files that a gateway has found at its bank. Every text must be postgres.Storable.

// FileState is what has become of such a file.
type FileState string

// The states.
const (
	FileFetched    FileState = "fetched"
	FileRead       FileState = "read"
	FileUnreadable FileState = "unreadable"
	FileDismissed  FileState = "dismissed"
)

// UnreadableFiles is SQL for the files "f" that need a person, each with its gateway "g".
const UnreadableFiles = `
	settlement.gateway_files f join settlement.gateways g using (consumer_group)
	where f.state = 'unreadable'`

// GatewayFile is a row of the table.
type GatewayFile struct {
	ID       int64  `json:"id"`
	Bank     string `json:"bank"`
	Name     string `json:"name"`
	ListedAs string `json:"-"`
	// KeptAs is empty if the file could not be fetched.
	KeptAs  string        `json:"kept_as"`
	State   FileState     `json:"state"`
	Error   string        `json:"error,omitempty"`
	FoundAt time.Time     `json:"found_at"`
	Age     time.Duration `json:"-"`
}

const gatewayFileColumns = `
	f.id, coalesce((select bank from settlement.gateways where consumer_group = f.consumer_group), ''),
	f.name, f.listed_as, coalesce(f.kept_as, ''), f.state, f.error, f.found_at, clock_timestamp() - f.found_at`

// FindListedFiles gives the files that the bank has listed just so before. The two lists go together.
func FindListedFiles(
	ctx context.Context, db postgres.DB, group string, names, listedAs []string,
) ([]GatewayFile, error) {
	return collect(ctx, db, pgx.RowToStructByPos[GatewayFile], `
		select `+gatewayFileColumns+`
		from unnest(@names::text[], @listed_as::text[]) listed (name, listed_as),
		lateral (
			select * from settlement.gateway_files
			where (consumer_group, name, listed_as) = (@group, listed.name, listed.listed_as)
			order by id desc limit 1) f`,
		Args{"group": group, "names": names, "listed_as": listedAs})
}

// RecordFetchedFile takes a file's Name, ListedAs and KeptAs. One that was fetched before keeps its state.
func RecordFetchedFile(ctx context.Context, db postgres.DB, group string, file GatewayFile) (GatewayFile, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[GatewayFile], `
		with mended as (
			delete from settlement.gateway_files where (consumer_group, name) = (@group, @name) and kept_as is null)
		insert into settlement.gateway_files as f (consumer_group, name, listed_as, kept_as, state)
		values (@group, @name, @listed_as, @kept_as, 'fetched')
		on conflict on constraint gateway_file_once do update set name = excluded.name, listed_as = excluded.listed_as
		returning `+gatewayFileColumns,
		Args{"group": group, "name": file.Name, "listed_as": file.ListedAs, "kept_as": file.KeptAs})
}

// RecordUnfetchedFile takes a file's Name, ListedAs and Error.
func RecordUnfetchedFile(ctx context.Context, db postgres.DB, group string, file GatewayFile) error {
	_, err := db.Exec(ctx, `
		insert into settlement.gateway_files (consumer_group, name, listed_as, state, error)
		values (@group, @name, @listed_as, 'unreadable', @error)
		on conflict (consumer_group, name) where kept_as is null do update
		set listed_as = excluded.listed_as, state = excluded.state, error = excluded.error`,
		Args{"group": group, "name": file.Name, "listed_as": file.ListedAs, "error": file.Error})
	return err
}

// RecallKeptFiles takes the Name and KeptAs of files, oldest first, and adds those that the book has forgotten.
func RecallKeptFiles(ctx context.Context, db postgres.DB, group string, files []GatewayFile) error {
	_, err := db.Exec(ctx, `
		insert into settlement.gateway_files (consumer_group, name, listed_as, kept_as, state)
		select @group, name, '', kept_as, 'fetched'
		from unnest(@names::text[], @kept_as::text[]) with ordinality kept (name, kept_as, n)
		order by n
		on conflict do nothing`,
		Args{
			"group":   group,
			"names":   column(files, func(f *GatewayFile) string { return f.Name }),
			"kept_as": column(files, func(f *GatewayFile) string { return f.KeptAs }),
		})
	return err
}

// ListFilesToRead gives the oldest files that are fetched and not yet read.
func ListFilesToRead(ctx context.Context, db postgres.DB, group string, limit int) ([]GatewayFile, error) {
	return collect(ctx, db, pgx.RowToStructByPos[GatewayFile], `
		select `+gatewayFileColumns+` from settlement.gateway_files f
		where state = 'fetched' and consumer_group = @group
		order by id limit @limit`,
		Args{"group": group, "limit": limit})
}

// ListOpenFiles gives the files of all banks that are unreadable, and then those that wait to be read.
func ListOpenFiles(ctx context.Context, db postgres.DB, limit int) ([]GatewayFile, error) {
	return collect(ctx, db, pgx.RowToStructByPos[GatewayFile], `
		select `+gatewayFileColumns+` from settlement.gateway_files f
		where state in ('fetched', 'unreadable')
		order by state desc, id limit @limit`,
		Args{"limit": limit})
}

// findUnreadFile gives the oldest such file of the gateways that carried these batches, or ErrNotFound. A retired
// gateway's files don't count, since nothing will read them.
func findUnreadFile(ctx context.Context, db postgres.DB, batchIDs []string) (GatewayFile, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[GatewayFile], `
		select `+gatewayFileColumns+`
		from settlement.gateway_files f join settlement.gateways g using (consumer_group)
		where f.state in ('fetched', 'unreadable')
		  and f.consumer_group in (select paying_group from settlement.batch_records where id = any (@batch_ids))
		order by f.id limit 1`,
		Args{"batch_ids": batchIDs})
}

// ReadGatewayFile returns ErrNotFound if there is no such file.
func ReadGatewayFile(ctx context.Context, db postgres.DB, id int64) (GatewayFile, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[GatewayFile],
		"select "+gatewayFileColumns+" from settlement.gateway_files f where id = @id", Args{"id": id})
}

// LockGatewayFile returns ErrNotFound if no file has the id.
func LockGatewayFile(ctx context.Context, tx pgx.Tx, id int64) (GatewayFile, error) {
	return collectOne(ctx, tx, pgx.RowToStructByPos[GatewayFile],
		"select "+gatewayFileColumns+" from settlement.gateway_files f where id = @id for update of f", Args{"id": id})
}

// SetFileState also forgets the file's failures.
func SetFileState(ctx context.Context, db postgres.DB, id int64, state FileState) error {
	_, err := db.Exec(ctx,
		"update settlement.gateway_files set state = @state, failures = 0, error = '' where id = @id",
		Args{"id": id, "state": state})
	return err
}

// NoteFileFailure makes a fetched file unreadable once it has failed so many times.
func NoteFileFailure(ctx context.Context, db postgres.DB, id int64, failure string, tries int) error {
	_, err := db.Exec(ctx, `
		update settlement.gateway_files
		set failures = failures + 1, error = @error,
		    state = case when failures + 1 >= @tries then 'unreadable' else state end
		where id = @id and state = 'fetched'`,
		Args{"id": id, "error": failure, "tries": tries})
	return err
}

// ForgetGatewayFile lets a file that could not be fetched be found anew.
func ForgetGatewayFile(ctx context.Context, db postgres.DB, id int64) error {
	_, err := db.Exec(ctx, "delete from settlement.gateway_files where id = @id and kept_as is null", Args{"id": id})
	return err
}
