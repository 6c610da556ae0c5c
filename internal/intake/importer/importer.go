// Package importer puts the orders of a file into the book, all or none.
package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/intake/repeats"
	"example.com/settlebatch/internal/intake/runs"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// maxListed is how many rows of each kind a summary names: invalid, unpaid, and with a warning.
const maxListed = 100

// Import is one file to take in.
type Import struct {
	File *orderfile.File
	// Name is the file's name, for errors and the audit record.
	Name     string
	IDPrefix string
	// SkipInvalid stores the other rows of a file with invalid ones. It never skips a conflict.
	SkipInvalid bool
	// Hold stores the new orders as held, for review.
	Hold bool
	// OnNew, if set, is told of each order that is new, before the commit.
	OnNew func(settlement.Order)
	// OnInvalid, if set, is given every invalid row, with its Err set.
	OnInvalid func(orderfile.Row) error
	// OnProgress, if set, is told now and then how many rows are done.
	OnProgress func(rows int)
	// OnValid, if set, is given every valid row by Rehearse.
	OnValid func(ValidRow) error
	// Expected, if set, makes Store refuse any other outcome.
	Expected *Expectation

	// outcome is nil unless a Preview is being made.
	outcome *outcome
}

// Summary is what a file had.
type Summary struct {
	runs.Naming
	// Sender is the person who is recorded as having sent the file, if they are known.
	Sender string `json:"sender,omitempty"`
	// KeyNotUsed says why the key that the user at a shell has set doesn't count as the sender.
	KeyNotUsed string `json:"key_not_used,omitempty"`
	// Orders counts the valid rows: New plus Duplicates.
	Orders int `json:"orders"`
	New    int `json:"new"`
	// Duplicates are the same as an order in the book or earlier in the file.
	Duplicates int `json:"duplicates"`
	// Unpaid counts the duplicates of orders that will not be paid as things stand.
	Unpaid int `json:"unpaid"`
	// UnpaidRows are the first hundred.
	UnpaidRows []UnpaidRow `json:"unpaid_rows"`
	// Totals are those of the new orders.
	Totals  tally.Totals `json:"totals"`
	Invalid int          `json:"invalid"`
	// InvalidRows are the first hundred.
	InvalidRows []InvalidRow `json:"invalid_rows"`
	// SameRowsAs is another prefix that these very rows were imported under.
	SameRowsAs string `json:"same_rows_as,omitempty"`
	// UncheckedAccounts are the first hundred debtor accounts of a pain.001 that had nothing to be compared with.
	UncheckedAccounts []UncheckedAccount `json:"unchecked_accounts,omitempty"`
	// Warned counts the valid rows that have a warning, and Warnings are the first hundred.
	Warned   int         `json:"warned"`
	Warnings []WarnedRow `json:"warnings"`
	// LeftOut are the fields that orders didn't get, because their column has something else and their rail can do
	// without.
	LeftOut []orderfile.LeftOut `json:"left_out,omitempty"`
	// DetailsNotAdded counts the duplicates with an address or other details that the stored order lacks.
	DetailsNotAdded int `json:"details_not_added,omitzero" required:"false"`
	// MetadataNotAdded counts the duplicates with metadata whose orders are from before the book kept any.
	MetadataNotAdded int `json:"metadata_not_added,omitzero" required:"false"`
	holds.Sum
	// HeldRows are the first hundred.
	HeldRows []HeldRow `json:"held_rows"`
}

// HeldRow is a row whose order intake has held.
type HeldRow struct {
	Row int `json:"row"`
	holds.Order
}

// WarnedRow is a row whose order lacks a correction that the payee's bank has asked for.
type WarnedRow struct {
	Row     int    `json:"row"`
	Payer   string `json:"payer"`
	ID      string `json:"id"`
	Warning string `json:"warning"`
}

// InvalidRow is a row that is not an order, and why.
type InvalidRow struct {
	Row   int    `json:"row"`
	Error string `json:"error"`
}

// UnpaidRow is a row that repeats an order which will not be paid as things stand.
type UnpaidRow struct {
	Row int `json:"row"`
	repeats.Unpaid
}

// ErrInvalidRows comes with a Summary that lists them.
var ErrInvalidRows = errors.New("nothing was stored; fix them, or pass --skip-invalid to store the others")

// Identity is what a file is known by.
type Identity struct {
	// SHA256 is that of its bytes.
	SHA256 string
	// Fingerprint identifies the rows of a file that has no ids of its own, and is empty for any other.
	Fingerprint string
}

// Identify reads the whole file, so call it before the transaction of Store begins.
func (im Import) Identify() (identity Identity, err error) {
	identity.SHA256, err = im.File.SHA256()
	if err == nil && im.File.GeneratedIDs() {
		identity.Fingerprint, err = im.File.Fingerprint()
	}
	if err != nil {
		return Identity{}, FileError{err}
	}
	return identity, nil
}

// Payers gives those of the file's valid rows and debtor accounts, sorted. It reads the whole file.
func (im Import) Payers() ([]string, error) {
	payers := map[string]bool{}
	for _, debtor := range im.File.Debtors() {
		payers[debtor.Payer] = true
	}
	for row, err := range im.File.Rows() {
		if err != nil {
			return nil, FileError{err}
		}
		if row.Err == nil {
			payers[row.Order.Payer] = true
		}
	}
	return slices.Sorted(maps.Keys(payers)), nil
}

// Sender is who sends a file. Its fields are those of store.Run.
type Sender struct{ Actor, Person string }

// Store submits the file's orders, and makes a run of the new ones. After an error the transaction must be rolled back.
func (im Import) Store(ctx context.Context, tx *book.Tx, identity Identity, sender Sender) (Summary, error) {
	if im.Expected != nil {
		return im.storeAsExpected(ctx, tx, identity, sender)
	}
	return im.store(ctx, tx, identity, sender)
}

func (im Import) store(ctx context.Context, tx *book.Tx, identity Identity, sender Sender) (Summary, error) {
	unchecked, err := im.checkDebtors(ctx, tx)
	if err != nil {
		return Summary{}, err
	}
	sameRowsAs, err := im.bindPrefix(ctx, tx, identity.Fingerprint)
	if err != nil {
		return Summary{}, err
	}
	schedules, err := admission.ReadSchedules(ctx, tx)
	if err != nil {
		return Summary{}, err
	}
	details, err := im.newDetailChooser(ctx, &admission.Rules{Schedules: schedules}, tx)
	if err != nil {
		return Summary{}, err
	}
	draft := runs.Start(runs.Source{
		Kind:     store.ImportRun,
		Actor:    sender.Actor,
		Person:   sender.Person,
		FileName: im.File.Name(),
		SHA256:   identity.SHA256,
		Hold:     im.Hold,
	})
	summary, err := im.read(ctx, realBook{tx: tx, draft: draft}, details)
	if err != nil {
		return summary, err
	}
	summary.SameRowsAs = sameRowsAs
	summary.UncheckedAccounts = unchecked
	summary.Naming, err = draft.Finish(ctx, tx)
	return summary, err
}

// realBook takes orders into the book.
type realBook struct {
	tx    *book.Tx
	draft *runs.Draft
}

func (b realBook) submitEach(ctx context.Context, orders []settlement.Order) ([]book.Result, error) {
	results, err := b.tx.SubmitEachFrom(ctx, b.draft.Origin(), orders)
	b.draft.Add(results)
	return results, err
}

func (b realBook) findUnpaid(ctx context.Context, results []book.Result) ([]repeats.Unpaid, error) {
	return repeats.FindUnpaid(ctx, b.tx, results)
}

// bindPrefix refuses a prefix that stands for other rows: a row inserted above would shift every later row to a
// new id. It returns another prefix that stands for the same rows, if there is one.
func (im Import) bindPrefix(ctx context.Context, tx *book.Tx, fingerprint string) (sameRowsAs string, err error) {
	if fingerprint == "" {
		return "", nil
	}
	err = tx.QueryRow(ctx, `
		insert into settlement.id_prefixes as bound (prefix, fingerprint)
		values (@prefix, @fingerprint)
		-- The update changes nothing. It gives a row only if the prefix is bound to these same rows.
		on conflict (prefix) do update set fingerprint = @fingerprint where bound.fingerprint = @fingerprint
		returning (
			select coalesce(min(prefix), '')
			from settlement.id_prefixes
			where fingerprint = @fingerprint and prefix <> @prefix)`,
		store.Args{"prefix": im.IDPrefix, "fingerprint": fingerprint}).Scan(&sameRowsAs)
	if errors.Is(err, pgx.ErrNoRows) {
		const advice = "put only the rows that were not imported before in a file, and give it a new prefix"
		return "", conflict("%s: --id-prefix %s already stands for other rows, so nothing was stored; %s",
			im.Name, im.IDPrefix, advice)
	}
	if err != nil {
		return "", fmt.Errorf("bind --id-prefix %s: %w", im.IDPrefix, err)
	}
	return sameRowsAs, nil
}
