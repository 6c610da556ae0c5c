package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/reconfigure"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// Consequence is harm that a change of one setting can do.
type Consequence = reconfigure.Consequence

// UnconfirmedError refuses a settings file until a person confirms its consequences. Its kind is NeedsApproval.
type UnconfirmedError struct{ Consequences []Consequence }

func (e *UnconfirmedError) Error() string {
	var text strings.Builder
	text.WriteString("no setting was changed, because the settings file has these consequences:\n")
	for _, c := range e.Consequences {
		fmt.Fprintf(&text, "- %s: %s\n  %s\n", c.Setting, c.Summary, c.NextStep)
	}
	text.WriteString("To accept them, run `settlebatch migrate --confirm --reason …` with this file.")
	return text.String()
}

// configuring says how to store the file's settings and schedules.
type configuring struct {
	caller Caller
	// ignoreSuperseded leaves the book alone if it has superseded the file.
	ignoreSuperseded bool
	// ignoreWeaker leaves the book alone if the file would need two people, instead of asking for the second.
	ignoreWeaker bool
	// confirmed accepts the consequences.
	confirmed bool
	// reason goes with the confirmation, and with the request for a second person.
	reason string
	// rehearsal rolls back in place of the commit, and asks nobody for approval.
	rehearsal bool
}

// configured is what storing the file did.
type configured struct {
	settings book.Settings
	// isNewBook is true if the book had no settings before.
	isNewBook  bool
	superseded bool
	// controlsChanged is also true for a change to the four-eyes rule.
	controlsChanged bool
	// weakens names the settings for which the file was ignored, since they need two people.
	weakens      []string
	consequences []Consequence
	warnings     []Consequence
}

func (c configured) ignoredFile() bool { return c.superseded || len(c.weakens) > 0 }

// proposal is what a settings file would do to the book. It has all that is needed to do that without the file.
type proposal struct {
	Change reconfigure.Change `json:"change"`
	// Schedules is empty if the file states none.
	Schedules  []scheduler.Definition `json:"schedules"`
	FileDigest string                 `json:"file_digest"`
}

// configure stores the file's settings and schedules in one transaction, so that a refusal changes neither.
func (s *Service) configure(ctx context.Context, how configuring) (result configured, err error) {
	err = s.withKeyIfNeeded(ctx, how.caller, func(caller Caller) error {
		how.caller = caller
		return approval.Committing(ctx, s.reconfigure, func(tx pgx.Tx) (err error) {
			result, err = s.configureTx(ctx, tx, how)
			if err == nil && how.rehearsal {
				return errRollBack
			}
			return err
		})
	})
	if errors.Is(err, errRollBack) {
		return result, nil
	}
	return result, err
}

func (s *Service) reconfigure(ctx context.Context, change func(pgx.Tx) error) error {
	return scheduler.Reconfigure(ctx, s.pool, change)
}

// configureAfterReceipts is configure for a caller that has Kafka. A batch may seem to be in flight only because no
// serve has read its receipt, so before it reports consequences it reads those that are waiting.
func (s *Service) configureAfterReceipts(ctx context.Context, how configuring) (configured, error) {
	result, err := s.configure(ctx, how)
	if len(result.consequences) == 0 || (err == nil && !how.rehearsal) {
		return result, err
	}
	if unread := s.readReceipts(ctx); unread != nil {
		s.log.Warn("some receipts may be unread, so fewer batches may be in flight than it seems", "error", unread)
		return result, err
	}
	return s.configure(ctx, how)
}

func (s *Service) configureTx(ctx context.Context, tx pgx.Tx, how configuring) (configured, error) {
	file := settingsFile{s.file}
	before, err := reconfigure.ReadState(ctx, tx)
	if errors.Is(err, book.ErrNotConfigured) {
		return s.configureNewBook(ctx, tx, how.caller)
	}
	if err != nil {
		return configured{}, err
	}
	history, err := reconfigure.ReadHistory(ctx, tx, before)
	if err != nil {
		return configured{}, err
	}
	if how.ignoreSuperseded && history.Supersedes(file) {
		return configured{settings: before.Settings, superseded: true}, nil
	}

	p := proposal{
		Change: reconfigure.Change{
			Before:                   before,
			After:                    file.Over(before),
			ConsumersCheckSignatures: len(s.file.Signing.TrustedKeyFiles) > 0,
		},
		Schedules:  s.file.Schedules,
		FileDigest: file.Digest(),
	}
	if p.Change.NeedsTwoPeople() {
		return how.storeWeaker(ctx, tx, history, p)
	}
	return how.store(ctx, tx, history, p)
}

// store makes the change, unless it has consequences that are not confirmed.
func (how configuring) store(
	ctx context.Context, tx pgx.Tx, history reconfigure.History, p proposal,
) (configured, error) {
	consequences, err := p.Change.Consequences(ctx, tx)
	if err != nil {
		return configured{}, err
	}
	// This comes before the confirmation, so that nobody is asked to confirm what the book would refuse anyway.
	if err := how.storeChange(ctx, tx, p); err != nil {
		return configured{}, err
	}
	result := configured{
		settings:        p.Change.After.Settings,
		controlsChanged: changesWhatIsInForce(p.Change),
		consequences:    consequences,
	}
	if err := how.accept(ctx, tx, consequences); err != nil {
		return result, err
	}
	if result.warnings, err = p.Change.Warnings(ctx, tx); err != nil {
		return configured{}, err
	}
	return result, history.Record(ctx, tx, p.FileDigest)
}

// configureNewBook audits nothing, since a book's first settings are no change.
func (s *Service) configureNewBook(ctx context.Context, tx pgx.Tx, caller Caller) (configured, error) {
	file := settingsFile{s.file}
	first := file.Over(reconfigure.State{Settings: fileSettings(s.file)})
	if err := scheduler.RecordTx(ctx, tx, s.file.Schedules, caller.name); err != nil {
		return configured{}, err
	}
	if err := book.ConfigureTx(ctx, tx, first.Settings, caller.name); err != nil {
		return configured{}, err
	}
	if err := store.SaveBankSettings(ctx, tx, first.Bank); err != nil {
		return configured{}, err
	}
	if err := store.SetRecording(ctx, tx, !first.EventsOff); err != nil {
		return configured{}, err
	}
	change := reconfigure.Change{After: first}
	if err := saveControls(ctx, tx, change); err != nil {
		return configured{}, err
	}
	result := configured{settings: first.Settings, isNewBook: true, controlsChanged: changesWhatIsInForce(change)}
	return result, reconfigure.History{}.Record(ctx, tx, file.Digest())
}

// accept refuses consequences that are not confirmed, and audits those that are.
func (how configuring) accept(ctx context.Context, tx pgx.Tx, consequences []Consequence) error {
	if len(consequences) == 0 {
		return nil
	}
	if !how.confirmed {
		return withKind(NeedsApproval, &UnconfirmedError{Consequences: consequences})
	}
	return store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   how.caller.name,
		Person:  how.caller.person,
		Action:  "settings.confirm",
		Subject: "book",
		Reason:  how.reason,
		Detail:  detail{"consequences": consequences},
	})
}

// storeChange audits each of the five parts that it changes.
func (how configuring) storeChange(ctx context.Context, tx pgx.Tx, p proposal) error {
	caller, before, after := how.caller, p.Change.Before, p.Change.After
	if how.rehearsal {
		// Turning a control on makes intake wait while past orders are counted, which is too much for a rehearsal.
		p.Change.After.Controls = before.Controls
		// Turning events on makes it wait too.
		after.EventsOff = before.EventsOff
	}
	if err := scheduler.RecordTx(ctx, tx, p.Schedules, caller.name); err != nil {
		return err
	}
	// The controls come before the settings, whose release_above the database checks against those by currency.
	if err := storeControls(ctx, tx, caller, p.Change); err != nil {
		return err
	}
	if err := book.ConfigureTx(ctx, tx, after.Settings, caller.name); err != nil {
		return err
	}
	if err := storeBankSettings(ctx, tx, caller, before.Bank, after.Bank); err != nil {
		return err
	}
	return storeRecording(ctx, tx, caller, before.EventsOff, after.EventsOff)
}

func storeBankSettings(ctx context.Context, tx pgx.Tx, caller Caller, before, after store.BankSettings) error {
	sameRules := slices.Equal(after.OtherTraffic, before.OtherTraffic)
	if sameRules && after.AnswerWithinDays == before.AnswerWithinDays {
		return nil
	}
	if err := store.SaveBankSettings(ctx, tx, after); err != nil {
		return err
	}
	if !sameRules {
		if err := bank.ApplyTrafficRules(ctx, tx, caller.name); err != nil {
			return err
		}
	}
	return store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   caller.name,
		Person:  caller.person,
		Action:  "bank_settings.change",
		Subject: "book",
		Detail:  detail{"before": before, "after": after},
	})
}
