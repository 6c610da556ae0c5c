package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// The table participants is the directory of who may pay. While it is empty, any payer may.

// Participant is a payer that the book knows.
type Participant struct {
	Code string `json:"code"`
	settlement.Party
	Suspended bool `json:"suspended"`
}

// partyColumns are the fields of settlement.Party, in their order.
const partyColumns = `
	coalesce(name, ''), coalesce(account, ''), coalesce(agent, ''),
	coalesce(street, ''), coalesce(postcode, ''), coalesce(town, ''), coalesce(country, ''), coalesce(company_id, '')`

const participantColumns = "code, " + partyColumns + ", suspended"

// ListParticipants gives the directory in order of code.
func ListParticipants(ctx context.Context, db postgres.DB) ([]Participant, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Participant],
		"select "+participantColumns+" from settlement.participants order by code", nil)
}

// ReadParticipant returns ErrNotFound for an unknown code.
func ReadParticipant(ctx context.Context, db postgres.DB, code string) (Participant, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[Participant],
		"select "+participantColumns+" from settlement.participants where code = @code", Args{"code": code})
}

// ParticipantQuery chooses participants. An empty field chooses all.
type ParticipantQuery struct {
	// Text is a part of the code, the name or the account. Letter case and an account's spaces make no difference.
	Text string
	// Status is active or suspended.
	Status string
	// After is the last code of the page before.
	After string
	Limit int
}

// FindParticipants gives them in order of code.
func FindParticipants(ctx context.Context, db postgres.DB, q ParticipantQuery) ([]Participant, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Participant], `
		select `+participantColumns+` from settlement.participants
		where code > @after
		  and @status in ('', case when suspended then 'suspended' else 'active' end)
		  and (strpos(lower(code), lower(@text)) > 0
		    or strpos(lower(name), lower(@text)) > 0
		    or strpos(lower(replace(account, ' ', '')), lower(replace(@text, ' ', ''))) > 0)
		order by code
		limit @limit`,
		Args{"after": q.After, "status": q.Status, "text": q.Text, "limit": q.Limit})
}

// QueueParticipants reads the participants with these codes and, so that the result is empty only if there is no
// directory, the first of all.
func QueueParticipants(batch *pgx.Batch, codes []string, participants *[]Participant) {
	batch.Queue(`
		select `+participantColumns+` from settlement.participants where code = any (@codes)
		union all
		(select `+participantColumns+` from settlement.participants order by code limit 1)`,
		Args{"codes": codes}).Query(collectInto(participants, pgx.RowToStructByPos[Participant]))
}

// QueuePayerDetails reads a payer's details. They are empty if the directory doesn't have it.
func QueuePayerDetails(batch *pgx.Batch, payer string, p *settlement.Party) {
	batch.Queue(`
		select `+partyColumns+`
		from (select) one_row
		left join settlement.participants on code = @payer`,
		Args{"payer": payer},
	).QueryRow(scanInto(&p.Name, &p.Account, &p.Agent, &p.Street, &p.Postcode, &p.Town, &p.Country, &p.CompanyID))
}

// PayersNotInDirectory gives those of the codes that the directory lacks, in order, and none if there is no directory.
func PayersNotInDirectory(ctx context.Context, db postgres.DB, codes []string) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		select payer from unnest(@codes::text[]) payer
		where exists (table settlement.participants)
		  and not exists (select from settlement.participants where code = payer)
		order by payer`,
		Args{"codes": codes})
}

// SharedAccount is a new payer whose account ends like that of one in the directory.
type SharedAccount struct{ Payer, With string }

// FindSharedAccounts looks for the accounts of payers that are yet to be added, as the trigger on the table does.
func FindSharedAccounts(ctx context.Context, db postgres.DB, added []Participant) ([]SharedAccount, error) {
	return collect(ctx, db, pgx.RowToStructByPos[SharedAccount], `
		with known as (
			select settlement.account_ending(account) as ending, min(code) as code
			from settlement.participants
			group by 1)
		select added.code, known.code
		from json_populate_recordset(null::settlement.participants, @added) added
		join known on known.ending = settlement.account_ending(added.account)
		order by added.code`,
		Args{"added": added})
}

// LockParticipants keeps others from changing the directory until the transaction ends. They can still read it.
func LockParticipants(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, "lock settlement.participants in share row exclusive mode")
	return err
}

// SaveParticipants adds or replaces participants.
func SaveParticipants(ctx context.Context, db postgres.DB, participants []Participant) error {
	_, err := db.Exec(ctx, `
		insert into settlement.participants
		select * from json_populate_recordset(null::settlement.participants, @participants)
		on conflict (code) do update
		set name = excluded.name, account = excluded.account, agent = excluded.agent, suspended = excluded.suspended,
		    street = excluded.street, postcode = excluded.postcode, town = excluded.town, country = excluded.country,
		    company_id = excluded.company_id`,
		Args{"participants": participants})
	return err
}

// SetSuspended stops or resumes the intake of a payer's orders. It returns ErrNotFound for an unknown code.
func SetSuspended(ctx context.Context, db postgres.DB, code string, suspended bool) (Participant, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[Participant],
		"update settlement.participants set suspended = @suspended where code = @code returning "+participantColumns,
		Args{"code": code, "suspended": suspended})
}

// PageOfParticipants gives those after a code, in order. With no payers it takes everyone.
func PageOfParticipants(
	ctx context.Context, db postgres.DB, payers []string, after string, limit int,
) ([]Participant, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Participant], `
		select `+participantColumns+` from settlement.participants
		where code > @after and (@everyone or code = any (@payers))
		order by code
		limit @limit`,
		Args{"after": after, "everyone": len(payers) == 0, "payers": payers, "limit": limit})
}
