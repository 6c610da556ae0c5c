package rights

// Some sets of duties that have many rights in common.
const (
	// staff do what a person can ask for, by the console or by a command.
	staff = Serve | Operate
	// bankReaders take the bank's files in.
	bankReaders = staff | Gateway
	// bookReaders see every payer's orders.
	bookReaders = bankReaders | Audit
	// inboxWriters make batches take effect.
	inboxWriters = Consume | Gateway
)

var schemas = []object{
	{"schema", BookSchema, grants{bookReaders | Consume | Submit: "usage"}},
	{"schema", InboxSchema, grants{staff | inboxWriters: "usage"}},
}

// table also classifies a view. With no grants, only the owner and its triggers use it.
func table(name string, g grants) object { return object{"table", BookSchema + "." + name, g} }

func inboxTable(name string, g grants) object { return object{"table", InboxSchema + "." + name, g} }

// No role may truncate a table, or delete from one that is part of the record. A statement that locks a row needs the
// right to update one of its columns.
var bookTables = []object{
	// The views that others may rely on. A consumer finds in them where its group began.
	table("orders", grants{bookReaders: "select"}),
	table("batches", grants{bookReaders: "select",
		Consume: "select (source, payer, sequence, cutoff, published_at, resends, kafka_partition, kafka_offset)"}),

	// What every process must agree on. serve stores its file's settings, and an approval carries out a change.
	table("migrations", grants{bookReaders | Consume: "select"}),
	table("role_duties", grants{bookReaders | Consume | Submit: "select"}),
	table("submitter_payers", grants{Audit: "select"}),
	table("settings", grants{bookReaders | Consume: "select", staff: "insert, update"}),
	table("schedules", grants{bookReaders | Consume: "select", staff: "insert, update, delete"}),
	table("clock", grants{bookReaders | Consume: "select", staff: "update"}),
	table("paying_groups", grants{bankReaders: "select"}),
	table("settings_history", grants{staff: "select, insert, update (files)"}),
	table("bank_settings", grants{bankReaders: "select", staff: "insert, update"}),
	table("participants", grants{bankReaders: "select", staff: "insert, update"}),

	// Orders. Nobody may change an amount, and only pruning touches a payee or an account.
	table("order_records", grants{bookReaders: "select",
		staff:   "insert, update (withdrawn, ready_at, seq, held_for, duplicate_of, sender)",
		Gateway: "update (withdrawn)",
		Prune:   "update (payee, reference, type, payee_account, payee_agent, details, metadata)"}),
	table("order_events", grants{bookReaders: "select", bankReaders: "insert"}),
	table("order_endings", grants{bookReaders: "select", staff: "insert"}),
	table("unfit_orders", grants{staff: "select, insert"}),
	table("id_prefixes", grants{staff: "select, insert, update (fingerprint)"}),
	table("runs", grants{bookReaders: "select", staff: "insert"}),

	// The index of the search box. Triggers queue new orders and take pruned ones out, and serve builds the rest.
	table("search_queue", grants{staff: "select", Serve: "delete"}),
	table("search_segments", grants{staff: "select", Serve: "insert, delete"}),
	table("search_keys", grants{staff: "select", Serve: "insert"}),
	table("search_terms", grants{staff: "select", Serve: "insert"}),

	// The controls, and their memory.
	table("controls", grants{staff: "select, update"}),
	table("payer_entries", grants{staff: "select, insert, delete"}),
	table("release_thresholds", grants{staff: "select, insert, delete"}),
	table("control_turns", grants{staff: "select, insert, update (turns)"}),
	table("intake_totals", grants{staff: "select, insert, update (amount), delete"}),
	table("recent_payments", grants{staff: "select, insert, delete"}),
	table("known_accounts", grants{staff: "select, insert, delete"}),
	table("pauses", grants{bankReaders: "select",
		staff: "insert, update (reason, lifted_at, lifted_by, lift_reason)"}),

	// Windows and batches.
	table("windows", grants{bookReaders: "select", staff: "insert, update (closed_at, tried_at)"}),
	table("close_failures", grants{staff: "select, insert, update, delete"}),
	table("batch_records", grants{bookReaders: "select", staff: "insert", Prune: "update (message)"}),
	table("batch_states", grants{bookReaders: "select", staff: "insert", bankReaders: "update"}),
	table("batch_keys", grants{bankReaders: "select", staff: "insert"}),
	table("ach_files", grants{bankReaders: "select", staff: "insert"}),

	// Delivery. By its receipts a consumer knows, after a restore, which files it has written.
	table("receipts", grants{bookReaders: "select", bankReaders: "insert, update",
		Consume: "select (batch_id, consumer_group, sha256, confirms, received_at)"}),
	table("dead_letters", grants{staff: "select", Serve: "insert, update, delete"}),
	table("missed_batches", grants{bankReaders: "select, insert, update"}),
	table("unknown_batches", grants{bankReaders: "select, insert, update"}),
	table("topic_positions", grants{bankReaders: "select", staff: "insert, update"}),
	table("topic_bookmarks", grants{staff: "select, insert, update"}),
	table("gateways", grants{bankReaders: "select, insert, update", staff: "delete",
		Consume: "select (consumer_group, folder_id, reread_since)"}),
	table("gateway_troubles", grants{bankReaders: "select", Gateway: "insert, update, delete"}),
	table("gateway_uploads", grants{bankReaders: "select, insert, update"}),
	table("gateway_temporaries", grants{bankReaders: "insert", Gateway: "select, delete"}),
	// To retry a file that could not be fetched is to forget it.
	table("gateway_files", grants{bankReaders: "select, update", Gateway: "insert, delete", staff: "delete"}),

	// What the bank has said, and what follows from it.
	table("bank_files", grants{bankReaders: "select, insert"}),
	table("bank_file_reports", grants{staff: "select", bankReaders: "insert"}),
	table("bank_results", grants{staff: "select", bankReaders: "insert"}),
	table("bank_entries", grants{bankReaders: "select, insert"}),
	table("bank_statements", grants{bankReaders: "select, insert"}),
	table("bank_evidence", grants{bankReaders: "select, insert", Prune: "update (content)"}),
	table("bank_evidence_batches", grants{bankReaders: "select, insert"}),
	table("bank_repeats", grants{bankReaders: "select, insert, update"}),
	table("bank_notes", grants{bankReaders: "select, insert, delete"}),
	table("account_changes", grants{bankReaders: "select, insert"}),
	table("breaks", grants{bookReaders: "select", bankReaders: "insert, update"}),
	table("break_doubts", grants{bookReaders: "select", bankReaders: "insert, update, delete"}),
	table("resolutions", grants{bookReaders: "select", staff: "insert"}),
	table("day_reports", grants{staff | Audit: "select", staff: "insert"}),
	table("day_summaries", grants{staff | Audit: "select", staff: "insert"}),

	// Who did what.
	table("audit", grants{bookReaders: "select", bankReaders: "insert"}),
	table("audit_orders", grants{staff | Audit: "select", staff: "insert"}),
	table("changed_sets", grants{staff: "select, insert"}),
	table("approvals", grants{staff: "select, insert, delete"}),
	table("approval_requests", grants{staff: "select, insert, update"}),
	table("approval_orders", grants{staff: "select, insert, update (amount, currency)"}),

	// Who may do what. Only the owner makes keys, and only serve signs people in. An auditor needs the names, to
	// find all that one person did.
	table("api_keys", grants{staff: "select", Audit: "select (name, owner_folded)"}),
	table("sessions", grants{staff: "select, delete", Serve: "insert, update"}),
	table("session_items", grants{Serve: "select, insert, update, delete"}),
	table("person_names", grants{staff | Audit: "select", Serve: "insert, update"}),

	// Events are written by triggers alone. Only serve sends them on, so only it sees an endpoint's URL and secrets.
	table("event_settings", grants{staff: "select, update"}),
	table("event_queue", grants{staff | Audit: "select"}),
	table("event_log", grants{staff | Audit: "select", Prune: "delete"}),
	table("event_numbers", grants{staff | Audit: "select", Prune: "update (pruned_through, pruned_before)"}),
	table("event_epochs", grants{staff | Audit: "select"}),
	table("event_readers", grants{staff: "select", Serve: "insert, update, delete"}),
	table("endpoints", grants{Serve: "select, insert, update, delete",
		Operate: "select (name, failing_since, disabled_at)"}),
	table("endpoint_secrets", grants{Serve: "select, insert, update, delete"}),
	table("endpoint_attempts", grants{Serve: "select, insert, delete"}),
	table("webhook_state", grants{Serve: "select, update"}),
}

var inboxTables = []object{
	inboxTable("migrations", grants{staff | inboxWriters: "select"}),
	inboxTable("role_duties", grants{staff | inboxWriters: "select"}),
	// A delivery by hand is a consumer's work, and the reader of receipts puts back the rows that a restore has lost.
	inboxTable("inbox", grants{staff | inboxWriters: "select, insert, update (staged, finished_at)"}),
	inboxTable("holds", grants{staff | inboxWriters: "select, insert, update (released_at, released_by, reason)"}),
	inboxTable("groups", grants{staff | inboxWriters: "select", inboxWriters: "insert, update"}),
	inboxTable("folders", grants{staff | inboxWriters: "select", Operate | Consume: "insert, update"}),
	inboxTable("jobs", grants{staff | inboxWriters: "select", inboxWriters: "insert, update", Prune: "delete"}),
}

func sequence(name string, g grants) object { return object{"sequence", BookSchema + "." + name, g} }

// An identity column's own sequence needs no grant, and so no entry, unless a statement names it.
var sequences = []object{
	// Only the functions seal and seal_through move it, and only forward.
	sequence("sealed_through", grants{bookReaders | Consume: "select"}),
	sequence("order_numbers", grants{staff: "select, usage"}),
	sequence("search_numbers", grants{}),
	sequence("controls_version", grants{staff: "select, update"}),
	sequence("evidence_numbers", grants{bankReaders: "update"}),
	sequence("audit_id_seq", grants{bankReaders: "select"}),
	sequence("breaks_id_seq", grants{bankReaders: "usage"}),
}
