package rights

import (
	"slices"
	"strings"
)

// functionsOf classifies functions, whose names are parted by commas. One that shares its name has its arguments'
// types too, and a call of its own.
func functionsOf(schema string, callers Duties, names string) (objects []object) {
	list := []string{names}
	if !strings.Contains(names, "(") {
		list = strings.Split(names, ",")
	}
	for _, name := range list {
		name = schema + "." + strings.TrimSpace(name)
		objects = append(objects, object{"function", name, grants{callers: "execute"}})
	}
	return objects
}

// nobody calls a trigger's function, or one that only runs with the owner's rights.
const nobody Duties = 0

// PostgreSQL lets everybody execute a function unless that is revoked. The grants name the callers all the same, so
// that they also work where a team has revoked it.
var functions = slices.Concat(
	// These run with their owner's rights. Their migration must fix their search_path, and revoke them from public.
	functionsOf(BookSchema, Submit, "submitter_rules, submit_orders, submitted_orders, submitter_account_changes"),
	functionsOf(BookSchema, staff, "seal_through, number_events"),
	functionsOf(BookSchema, Serve, "revoke_key"),
	functionsOf(BookSchema, bankReaders, "await_standby"),
	functionsOf(BookSchema, bankReaders|Consume, "groups_that_pass_over, required_groups_vary"),

	// These run with their caller's rights.
	functionsOf(BookSchema, bookReaders|Consume, "major_units, believed_time"),
	functionsOf(BookSchema, bookReaders, "batch_of, orders_in, outcome, short_id, is_long_or_lookalike, stored_by_run"),
	functionsOf(BookSchema, bookReaders, "audit_tags"),
	functionsOf(BookSchema, bankReaders|Consume, `
		required_groups, required_groups_of, groups_of_every_batch, every_batch_has_groups`),
	functionsOf(BookSchema, bankReaders, "book_time()"),
	functionsOf(BookSchema, bankReaders, "book_time(timestamp with time zone)"),
	functionsOf(BookSchema, bankReaders, "host_time, confirm, may_repair, pauses_of"),
	functionsOf(BookSchema, staff, "open_lanes, has_rail_settings, await_committing_batches"),
	functionsOf(BookSchema, staff, "take_turns(text[])"),
	functionsOf(BookSchema, staff, "take_turns(text[], integer)"),
	functionsOf(BookSchema, staff, `
		rules_for, limit_in, memory_is_being_filled, current_controls, begin_intake, as_retyped, account_as_retyped,
		destination, account_key, payee_key, payment_key, slot_of, left_of_daily_total, examine_orders,
		above_daily_total, can_be_repeated, duplicates_among, changed_accounts_among, compare_orders, add_to_totals,
		is_noted_lately, add_known_accounts, remember_orders, count_orders, hold_stored_orders,
		release_above, weakening_is_permitted, account_ending`),
	functionsOf(BookSchema, staff, `
		new_approval_id, order_version, find_batch, breaks_about, history_version, has_history, breaks_version,
		cover_orders, sum_up_request, covered_order_change, why_lapsed, is_key_without_owner, approval_bar`),
	functionsOf(BookSchema, staff|Audit, "could_be_named, people_named, stands_for, same_person"),
	functionsOf(InboxSchema, staff|inboxWriters, "refuse_commit, passes_over"),
	functionsOf(InboxSchema, inboxWriters, "finish_job"),

	functionsOf(BookSchema, nobody, `
		adopt_approval, calling_role, callers_payers, require_reader_of_schedules, intake_lock_of, digits_of,
		is_object_of_texts, faulty_field, check_submitted,
		event_epoch, tell_every_reader, is_recording, event_lots, as_event_order, announce_order, announce_intake_holds,
		announce_run, run_number, break_event_data`),
	functionsOf(BookSchema, nobody, `
		announce_recording, announce_added_orders, announce_controlled_orders, announce_changed_orders,
		announce_moved_order, announce_ending, announce_new_run, announce_action, announce_batch, announce_request,
		announce_new_breaks, announce_closed_break`),
	functionsOf(BookSchema, nobody, `
		refuse_change, record_withdrawal, seal, refuse_requeue_after_ending, refuse_rewound_window, keep_first_copy,
		note_delivery, keep_details_of_requeued_order, keep_metadata_of_requeued_order, refuse_outdated_close,
		refuse_outdated_close_of_long_ids, refuse_outdated_pruning, note_paying_group, refuse_outdated_schedule,
		control_added_orders, control_changed_orders, refuse_weaker_settings, refuse_account_change,
		refuse_overtaken_close, refuse_undone_cancel, refuse_outdated_release, adopt_new_approval,
		check_first_release_approval, refuse_new_owner, refuse_paused_batch, refuse_narrow_role`),
	functionsOf(BookSchema, nobody, `
		queue_added_orders_for_search, queue_moved_attempt_for_search, keep_search_in_step`),
	functionsOf(InboxSchema, nobody, "refuse_anothers_batch"),
)
