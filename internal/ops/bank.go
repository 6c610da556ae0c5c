package ops

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/bankfile"
)

// BankFiles are some of the bank's files, to be read together.
type BankFiles struct {
	Files []bankfile.File
	// Payer may be empty. It says whose orders the files name, where several payers use the same ids.
	Payer string
}

// ReadBankFiles takes in all of the files or none. A file that was read before changes nothing.
func (s *Service) ReadBankFiles(ctx context.Context, caller Caller, given BankFiles) (bank.Outcome, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return bank.Outcome{}, err
	}
	payer, err := checkOptionalPayer(given.Payer)
	if err != nil {
		return bank.Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, bank.FileTimeout)
	defer cancel()
	var applied bank.Applied
	err = s.commit(ctx, caller, "", func(tx pgx.Tx, record *record) (err error) {
		for _, file := range given.Files {
			applied, err = bank.Apply(ctx, tx, caller.name, file, payer)
			if err != nil {
				return err
			}
			if applied.AlreadyRead {
				continue
			}
			action := "bank.statement"
			if len(file.Answers) > 0 {
				action = "bank.status"
			}
			record.audit(action, "file:"+file.Name, detail{
				"settled":  applied.Settled,
				"rejected": applied.Rejected,
				"breaks":   applied.NewBreaks,
			})
		}
		return nil
	})
	if err != nil {
		return bank.Outcome{}, err
	}
	return applied.Outcome(ctx, s.pool)
}
