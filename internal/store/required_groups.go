package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// MaxRequiredGroups is the most that the book's list may have, or a schedule's.
const MaxRequiredGroups = 32

// A batch's REQUIRED GROUPS are those whose receipts it waits for. They follow from its schedule and its paying group,
// and the SQL function settlement.required_groups is their one definition. A batch that has none ends as PUBLISHED.

// These are SQL about the batch_states row "s".
const (
	// requiredGroupList is an array of the batch's required groups.
	requiredGroupList = `coalesce(
		(select settlement.groups_of_every_batch()), array(select * from settlement.required_groups_of(s.id)))`
	// requiredGroups is a table of them, each as "name".
	requiredGroups = `unnest(` + requiredGroupList + `) name`

	// ReceiptsRequired is true if the batch has a required group. It first asks about the whole book, so that one
	// which requires no group never reads its unconfirmed batches, which are all that it has.
	ReceiptsRequired = `(
		(select settlement.groups_of_every_batch() is distinct from '{}')
		and ((select settlement.every_batch_has_groups()) or ` + requiredGroupList + ` <> '{}'))`

	// DeadLetteredByRequiredGroup is true if a required group has given the batch up, and not taken it since.
	DeadLetteredByRequiredGroup = `exists (
		select from settlement.receipts r
		where r.batch_id = s.id and r.outcome = 'dead_lettered'
		  and r.consumer_group = any (` + requiredGroupList + `) offset 0)`
)

// isRequired is SQL for whether the batch "s" waits for a group.
func isRequired(group string) string {
	return group + ` = any (` + requiredGroupList + `)`
}

// hasConfirmed is SQL for whether a group has confirmed the batch "s".
func hasConfirmed(group string) string {
	return `exists (
		select from settlement.receipts r
		where (r.batch_id, r.consumer_group) = (s.id, ` + group + `) and r.confirms offset 0)`
}

// passesOver is SQL for whether the book knows that a group leaves the batch_records row "b" to another.
func passesOver(group string) string {
	return `(` + group + ` is distinct from b.paying_group
			and ` + group + ` = any (case
				-- As subqueries, these are asked once for the whole statement.
				when b.paying_group is null then (select settlement.groups_that_pass_over(false))
				else (select settlement.groups_that_pass_over(true)) end)
		or exists (
			select from settlement_consumer.folders f
			where f.consumer_group = ` + group + ` and settlement_consumer.passes_over(f, b.schedule, b.paying_group)))`
}

// Assignment is what decides who takes a batch and who confirms it.
type Assignment struct {
	Schedule string
	// PayingGroup may be empty.
	PayingGroup string
}

// isAssigned is SQL for whether the batch "s" has the assignment in the parameters of Assignment.args.
const isAssigned = `(
	select (schedule, coalesce(paying_group, '')) = (@schedule, @paying_group)
	from settlement.batch_records where id = s.id)`

func (a Assignment) args() Args { return Args{"schedule": a.Schedule, "paying_group": a.PayingGroup} }

// RequiredGroups gives the groups that such a batch waits for, in order of name.
func RequiredGroups(ctx context.Context, db postgres.DB, a Assignment) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		select name from settlement.required_groups(@schedule, nullif(@paying_group, '')) name
		order by name collate "C"`, a.args())
}

// WatchedGroups gives the groups that the next batches will wait for, and those that a published one still does.
func WatchedGroups(ctx context.Context, db postgres.DB) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		with assignments as (
			select name as schedule, definition ->> 'paying_group' as paying_group from settlement.schedules
			union
			select b.schedule, b.paying_group
			from settlement.batch_states s,
			lateral (select schedule, paying_group from settlement.batch_records where id = s.id limit 1) b
			where s.published_at is not null and s.consumed_at is null and (select settlement.required_groups_vary()))
		select distinct name collate "C"
		from assignments a, settlement.required_groups(a.schedule, a.paying_group) name
		order by 1`, nil)
}

// UnconfirmedAssignments gives the assignments of the batches that are not CONSUMED.
func UnconfirmedAssignments(ctx context.Context, db postgres.DB) ([]Assignment, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Assignment], `
		select distinct b.schedule, coalesce(b.paying_group, '')
		from (`+selectUnconfirmed+`) s,
		lateral (select schedule, paying_group from settlement.batch_records where id = s.id limit 1) b
		order by 1, 2`, nil)
}

// GroupsInSchedules gives a text that changes whenever a schedule's required groups or its paying group do.
func GroupsInSchedules(ctx context.Context, db postgres.DB) (string, error) {
	return collectOne(ctx, db, pgx.RowTo[string], `
		select coalesce(jsonb_object_agg(
			name, jsonb_build_array(definition -> 'required_groups', definition -> 'paying_group'))::text, '')
		from settlement.schedules
		where definition ?| array['required_groups', 'paying_group']`, nil)
}

// ApplyRequiredGroups follows a change of them. It marks CONSUMED the batches that wait for nobody any more, and notes
// those that a group has missed. It comes after LockUnconfirmedBatches, and after the change's audit entry, from which
// it learns which groups have been off a list.
func ApplyRequiredGroups(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		select settlement.confirm(array(select id from settlement.batch_states s where `+AwaitingReceipts+`))`)
	if err != nil {
		return fmt.Errorf("apply the required groups: %w", err)
	}
	return NoteMissedBatches(ctx, tx)
}

// ListFoldersAndGateways gives the groups that a batch with another paying group doesn't wait for, in order of name.
func ListFoldersAndGateways(ctx context.Context, db postgres.DB) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string],
		"select distinct unnest(settlement.groups_that_pass_over(true)) order by 1", nil)
}

// ConfirmWithoutFolders marks CONSUMED the batches that waited only for a group which has turned out to be a folder.
// The book learns that at the group's first start, which may come after the last receipt of a gateway's batch.
func ConfirmWithoutFolders(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		select settlement.confirm(array(
			select id from settlement.batch_states s
			where (select settlement.required_groups_vary()) and s.published_at is not null and s.consumed_at is null
			  -- Most have no receipt at all, which is quicker to ask.
			  and case when (select true from settlement.receipts where batch_id = s.id and confirms limit 1) then (
				select bool_and(`+hasConfirmed("name")+`) from `+requiredGroups+`) end
			order by id for no key update))`)
	if err != nil {
		return fmt.Errorf("confirm the batches that no group owes a receipt: %w", err)
	}
	return nil
}
