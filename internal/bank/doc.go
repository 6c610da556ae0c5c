// Package bank keeps the bank's answers as evidence, and works out from them each order's outcome and the breaks.
//
// A file is read in two steps. The first stores each of its statuses and entries, together with its reading: the
// batches and orders that its references could mean at that time. None of that ever changes.
//
//	read.go         takes files in
//	evidence.go     what is stored
//	convert.go      from a file's entries to evidence
//	references.go   from references to a reading, with references_text.go for free text
//	                and references_lines.go for those that SEPA and ACH files carry
//	payees.go       tells another system's return by its payee's account
//	lookup.go       finds batches and orders for it, with lookup_recent.go where no index can
//
// The second step is a review. It loads all of the evidence that the new evidence touches, judges it afresh, and saves
// what has changed. It doesn't go by the order in which files came, so the same files give the same result in any
// order. A person's resolution is evidence too, and leads to the same review.
//
//	review.go       the steps of a review
//	repeats.go      which entries show the same movement, with itemised.go for lump sums
//	place.go        whether a status or an entry is about a batch, is not ours, or is a break
//	statuses.go     what a batch's status reports say of each order
//	postings.go     what its entries do to each order, with lumps.go for those that name only the batch
//	judge.go        from all of that to one order's outcome
//	chain.go        missing statements
//	twice.go        orders that have gone out twice
//	words*.go       what each break says
//	save.go         stores the changes, and holds what may no longer be paid
//	resolve.go      resolutions
//	bookings.go     a review that saves nothing, to tell an export how each order was booked
//
// The rest is for a person to look at, and decides nothing.
//
//	report.go           what reading some files did, with report_stored.go to find it again
//	report_lines.go     a file's statuses and entries, each with what became of it
//	resolve_options.go  a break beside what we sent, and the resolutions that fit it
//	resolve_preview.go  what a resolution would do
//
// What is peculiar to ACH is in files of its own.
//
//	ach_files.go    what our file told the bank
//	ach_answers.go  readings of returns and notifications of change, with ach_changes.go for what the latter lead to
//	ach_entries.go  readings of a file's lump debits
//	ach_credits.go  one credit for many returns
//
// The rule for paying an order again is in package store, and goes by the outcomes and doubts that are saved here.
package bank
