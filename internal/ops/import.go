package ops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// OpenOrderUpload reads a file of orders that arrived as bytes. It first asks whether the caller may import, since
// parsing a large file is costly.
func OpenOrderUpload(caller Caller, name string, content []byte, options orderfile.Options) (*orderfile.File, error) {
	if err := caller.Check(keys.Import); err != nil {
		return nil, err
	}
	file, err := orderfile.OpenWith(options, func(saving table.Options) (*table.Input, error) {
		return Upload(name, content, saving)
	})
	if is[*orderfile.UsageError](err) {
		return nil, withKind(Invalid, err)
	}
	return file, badFile(err)
}

// ImportOrders stores a file's new orders as a run, in one transaction. With importer.ErrInvalidRows it still gives
// the summary, which lists those rows.
func (s *Service) ImportOrders(ctx context.Context, caller Caller, file importer.Import) (importer.Summary, error) {
	prepared, err := s.prepareImport(ctx, caller, file)
	if err != nil {
		return importer.Summary{}, importFault(err)
	}
	var summary importer.Summary
	err = commitWith(ctx, s.book.InTx, prepared.caller, "", func(tx *book.Tx, record *record) (err error) {
		if err := prepared.takeTurns(ctx, tx); err != nil {
			return err
		}
		summary, err = file.Store(ctx, tx, prepared.identity, prepared.sender())
		if err != nil {
			return err
		}
		var run store.Run
		if summary.Run != "" {
			if run, err = store.ReadRun(ctx, tx, summary.Run); err != nil {
				return err
			}
		}
		record.audit("orders.import", "file:"+strings.ToValidUTF8(file.Name, "?"), detail{
			"run":        summary.Run,
			"payers":     run.Payers,
			"sha256":     prepared.identity.SHA256,
			"new":        summary.New,
			"duplicates": summary.Duplicates,
			"invalid":    summary.Invalid,
			"held":       summary.Held,
			"totals":     summary.Totals,
		})
		return nil
	})
	summary.Sender, summary.KeyNotUsed = prepared.caller.person, prepared.keyNotUsed
	return summary, importFault(err)
}

// preparedImport is what an import works out before its transaction, since that takes whole passes over the file.
type preparedImport struct {
	// caller and keyNotUsed are what senderOf gives.
	caller     Caller
	keyNotUsed string
	identity   importer.Identity
	// payers are what payersToExpect gives.
	payers []string
}

func (s *Service) prepareImport(
	ctx context.Context, caller Caller, file importer.Import,
) (p preparedImport, err error) {
	if err := checkMayImport(caller, file); err != nil {
		return p, err
	}
	if p.caller, p.keyNotUsed, err = s.senderOf(ctx, caller, file); err != nil {
		return p, err
	}
	if p.identity, err = file.Identify(); err != nil {
		return p, err
	}
	p.payers, err = s.payersToExpect(ctx, file)
	return p, err
}

func (p preparedImport) sender() importer.Sender {
	return importer.Sender{Actor: p.caller.name, Person: p.caller.person}
}

func (p preparedImport) takeTurns(ctx context.Context, tx *book.Tx) error {
	if len(p.payers) == 0 {
		return nil
	}
	return tx.ExpectPayers(ctx, p.payers)
}

// checkMayImport reads the whole file if the caller is limited to some payers.
func checkMayImport(caller Caller, file importer.Import) error {
	if err := caller.Check(keys.Import); err != nil {
		return err
	}
	if file.File == nil {
		return invalid("file", "is required")
	}
	if len(caller.payers) == 0 {
		return nil
	}
	payers, err := file.Payers()
	if err != nil {
		return importFault(err)
	}
	for _, payer := range payers {
		if !caller.covers(payer) {
			return payerForbidden(payer)
		}
	}
	return nil
}

// payersToExpect gives the file's payers if a control makes each payer's intake take turns, and otherwise none. An
// import that asked for those turns as it met the payers could deadlock with another.
func (s *Service) payersToExpect(ctx context.Context, file importer.Import) ([]string, error) {
	takesTurns, err := store.HasControlMemory(ctx, s.pool)
	if err != nil || !takesTurns {
		return nil, err
	}
	return file.Payers()
}

// senderOf gives who an import is recorded as coming from. The user at a shell sends as their key, if they have set
// one that may import this file.
//
// Any other key doesn't stop the import: release 8c8e468 never looked at it, so a job that works today may have a
// stale one, and the user could import with none anyway. The sender is then unknown, and keyNotUsed says why.
func (s *Service) senderOf(
	ctx context.Context, caller Caller, file importer.Import,
) (sender Caller, keyNotUsed string, err error) {
	if caller.shell == nil {
		sender, err = s.identify(ctx, caller)
		return sender, "", err
	}
	caller = caller.withoutKey()
	sender, err = s.keyToImport(ctx, caller, file)
	if kind := KindOf(err); kind == UnknownKey || kind == Forbidden {
		return caller, err.Error(), nil
	}
	return sender, "", err
}

// keyToImport gives the key that the user at a shell has set, or that user if they have set none.
func (s *Service) keyToImport(ctx context.Context, user Caller, file importer.Import) (Caller, error) {
	secret, err := user.shell.keySecret()
	if err != nil {
		return Caller{}, withKind(UnknownKey, err)
	}
	if secret == "" {
		return user, nil
	}
	key, err := s.Authenticate(ctx, secret)
	if err != nil {
		return Caller{}, err
	}
	return key, checkMayImport(key, file)
}

// importFault gives an error of package importer its kind, or its advice.
func importFault(err error) error {
	switch {
	case is[importer.FileError](err):
		return badFile(err)
	case is[importer.ConflictError](err):
		return withKind(Refused, err)
	case mayPassNextTime(err):
		return fmt.Errorf("%w; it is safe to import the file again", err)
	}
	return err
}

func mayPassNextTime(err error) bool {
	return errors.Is(err, postgres.ErrCommitUnknown) ||
		errors.Is(err, store.ErrRunNumberTaken) ||
		postgres.Is(err, postgres.Deadlock) ||
		postgres.Is(err, postgres.LockNotAvailable)
}

// NoBookError means that a dry run could not read the book's rules, and so has not begun.
type NoBookError struct{ error }

func (e NoBookError) Unwrap() error { return e.error }

// TryImport is a dry run of ImportOrders.
func (s *Service) TryImport(ctx context.Context, caller Caller, file importer.Import) (importer.Summary, error) {
	if err := checkMayImport(caller, file); err != nil {
		return importer.Summary{}, err
	}
	rules, err := admission.Read(ctx, s.pool)
	if err != nil {
		return importer.Summary{}, NoBookError{err}
	}
	sender, keyNotUsed, err := s.senderOf(ctx, caller, file)
	if err != nil {
		return importer.Summary{}, err
	}
	summary, err := file.DryRun(ctx, importer.Known{Rules: rules, Book: s.pool})
	summary.Sender, summary.KeyNotUsed = sender.person, keyNotUsed
	return summary, importFault(err)
}

// KnownFromSettings is what a dry run with no book knows. That is nothing if the settings have no schedules.
func KnownFromSettings(settings config.Config) importer.Known {
	if len(settings.Schedules) == 0 {
		return importer.Known{}
	}
	rules := &admission.Rules{MaxBatchTotal: settings.Batch.MaxTotal, DirectoryUnknown: true}
	for _, d := range settings.Schedules {
		schedule := store.ScheduleRules{Name: d.Name, Timezone: d.Timezone, Format: d.Format}
		rules.Schedules = append(rules.Schedules, schedule)
	}
	return importer.Known{Rules: rules}
}
