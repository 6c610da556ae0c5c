package ops

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// configure stores the file's settings and schedules in one transaction, so that a refusal changes neither.
// RecordWith and ConfigureTx audit what they change.
func (s *Service) configure(ctx context.Context, caller Caller) error {
	return scheduler.RecordWith(ctx, s.pool, s.file.Schedules, caller.name, func(tx pgx.Tx) error {
		_, err := s.storeSettings(ctx, tx, caller)
		return err
	})
}

// rehearse is configure with a rollback in place of the commit. It returns the same refusals, and what the book's
// settings would be.
func (s *Service) rehearse(ctx context.Context, caller Caller) (settingsChange, error) {
	var change settingsChange
	err := scheduler.RecordWith(ctx, s.pool, s.file.Schedules, caller.name, func(tx pgx.Tx) (err error) {
		change, err = s.storeSettings(ctx, tx, caller)
		if err != nil {
			return err
		}
		return errRollBack
	})
	if errors.Is(err, errRollBack) {
		return change, nil
	}
	return settingsChange{}, err
}

type settingsChange struct {
	after book.Settings
	// isNewBook is true if the book had no settings before.
	isNewBook bool
}

// storeSettings needs the lock that RecordWith takes, so that the settings that it reads are still the book's when
// it writes.
func (s *Service) storeSettings(ctx context.Context, tx pgx.Tx, caller Caller) (settingsChange, error) {
	var stored book.Settings
	var change settingsChange
	err := store.ReadSettings(ctx, tx, &stored)
	switch {
	case errors.Is(err, store.ErrNotConfigured):
		change = settingsChange{after: fileSettings(s.file), isNewBook: true}
	case err != nil:
		return change, err
	default:
		change = settingsChange{after: fileSettingsOver(s.file, stored)}
	}
	if err := book.ConfigureTx(ctx, tx, change.after, caller.name); err != nil {
		return change, err
	}
	return change, s.storeBankSettings(ctx, tx, caller, change.isNewBook)
}

// storeBankSettings changes those that the file states. As with the other settings, a new book's first are no change,
// and so are not audited.
func (s *Service) storeBankSettings(ctx context.Context, tx pgx.Tx, caller Caller, isNewBook bool) error {
	before, err := store.ReadBankSettings(ctx, tx)
	if err != nil {
		return err
	}
	after := before
	setIfStated(s.file, "bank.answer_within_days", &after.AnswerWithinDays, s.file.Bank.AnswerWithinDays)
	setIfStated(s.file, "bank.other_traffic", &after.OtherTraffic, s.file.Bank.OtherTraffic)
	if after.AnswerWithinDays == before.AnswerWithinDays && slices.Equal(after.OtherTraffic, before.OtherTraffic) {
		return nil
	}
	if err := store.SaveBankSettings(ctx, tx, after); err != nil {
		return err
	}
	if isNewBook {
		return nil
	}
	if !slices.Equal(after.OtherTraffic, before.OtherTraffic) {
		if err := bank.ApplyTrafficRules(ctx, tx, caller.name); err != nil {
			return err
		}
	}
	return store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   caller.name,
		Action:  "bank_settings.change",
		Subject: "book",
		Detail:  map[string]any{"before": before, "after": after},
	})
}

// fileSettings are the file's, with a default for each that it doesn't state.
func fileSettings(file *config.Config) book.Settings {
	return book.Settings{
		Source:          file.Source,
		Delivery:        book.Delivery(file.Delivery),
		MaxBatchOrders:  file.Batch.MaxOrders,
		MaxBatchBytes:   file.Batch.MaxBytes,
		MaxBatchTotal:   file.Batch.MaxTotal,
		Topic:           file.Kafka.Topic,
		ReceiptsTopic:   file.Kafka.ReceiptsTopic,
		DeadLetterTopic: file.Kafka.DeadLetterTopic,
		RequiredGroups:  file.Reconcile.RequiredGroups,
		Signed:          file.Signing.KeyFile != "",
		FourEyes:        file.FourEyes.Enabled,
		ReleaseAbove:    file.FourEyes.ReleaseAbove,
	}
}

// fileSettingsOver changes only the settings that the file states, so that a replica with a shorter file drops no
// limit or required group.
func fileSettingsOver(file *config.Config, stored book.Settings) book.Settings {
	given := fileSettings(file)
	s := stored
	setIfStated(file, "source", &s.Source, given.Source)
	setIfStated(file, "delivery", &s.Delivery, given.Delivery)
	setIfStated(file, "batch.max_orders", &s.MaxBatchOrders, given.MaxBatchOrders)
	setIfStated(file, "batch.max_bytes", &s.MaxBatchBytes, given.MaxBatchBytes)
	setIfStated(file, "batch.max_total", &s.MaxBatchTotal, given.MaxBatchTotal)
	setIfStated(file, "kafka.topic", &s.Topic, given.Topic)
	setIfStated(file, "kafka.receipts_topic", &s.ReceiptsTopic, given.ReceiptsTopic)
	setIfStated(file, "kafka.dead_letter_topic", &s.DeadLetterTopic, given.DeadLetterTopic)
	setIfStated(file, "reconcile.required_groups", &s.RequiredGroups, given.RequiredGroups)
	setIfStated(file, "signing.key_file", &s.Signed, given.Signed)
	setIfStated(file, "four_eyes.enabled", &s.FourEyes, given.FourEyes)
	setIfStated(file, "four_eyes.release_above", &s.ReleaseAbove, given.ReleaseAbove)
	if s.Topic != stored.Topic {
		// By default the dead-letter topic is named after the topic, so it moves with it.
		s.DeadLetterTopic = given.DeadLetterTopic
	}
	return s
}

func setIfStated[T any](file *config.Config, path string, setting *T, value T) {
	if file.States(path) {
		*setting = value
	}
}
