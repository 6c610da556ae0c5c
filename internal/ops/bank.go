package ops

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement/book"
)

// BankFiles are some of the bank's files, to be read together.
type BankFiles struct {
	Files []bankfile.File
	// Payer may be empty. It says whose orders the files name, where several payers use the same ids.
	Payer string
	// DryRun says what reading them would do, and stores nothing.
	DryRun bool
	// Version may be empty. It is that of a dry run's report, and the files are refused if they would do anything else.
	Version string
}

// ReadBankFiles takes in all of the files or none. A file that was read before changes nothing.
func (s *Service) ReadBankFiles(ctx context.Context, caller Caller, given BankFiles) (outcome bank.Outcome, err error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return bank.Outcome{}, err
	}
	payer, err := checkOptionalPayer(given.Payer)
	if err != nil {
		return bank.Outcome{}, err
	}
	if caller, err = s.namedByKey(ctx, caller); err != nil {
		return bank.Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, bank.FileTimeout)
	defer cancel()
	reading := bank.Reading{Files: given.Files, Actor: caller.name, Payer: payer, Trial: given.DryRun}
	read := func(tx pgx.Tx) (err error) {
		outcome, err = bank.Read(ctx, tx, reading)
		return err
	}
	if given.DryRun {
		err = s.try(ctx, read)
		return outcome, err
	}
	err = s.commit(ctx, caller, "", func(tx pgx.Tx, record *record) error {
		if err := read(tx); err != nil {
			return err
		}
		if err := outcome.CheckVersion(given.Version); err != nil {
			return err
		}
		auditBankFiles(record, outcome)
		return nil
	})
	return outcome, err
}

// auditBankFiles gives each new file an entry. The first has the figures of all, since they were judged together.
func auditBankFiles(record *record, outcome bank.Outcome) {
	d := detail{"settled": outcome.Settled, "rejected": outcome.Rejected, "breaks": outcome.OpenedBreaks}
	for _, file := range outcome.NewFiles {
		action := "bank.statement"
		if file.HasStatuses {
			action = "bank.status"
		}
		record.audit(action, "file:"+file.Name, d)
		d = detail{"read_with": outcome.NewFiles[0].Name}
	}
}

// showWhyRefused passes on the error of a request to pay an order again. If the book refused because of a rejection
// that the first release took too early, it first opens the break in which a person can confirm that rejection.
func (s *Service) showWhyRefused(ctx context.Context, caller Caller, refusal error) error {
	refused, isRefusal := errors.AsType[*book.RefusedError](refusal)
	if !isRefusal || refused.BatchID == "" {
		return refusal
	}
	err := postgres.InTx(ctx, s.pool, func(tx pgx.Tx) error {
		return bank.ReviewEarlyRejections(ctx, tx, caller.name, refused.BatchID)
	})
	if err != nil {
		return errors.Join(refusal, err)
	}
	return refusal
}
