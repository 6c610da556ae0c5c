package book

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// ErrNotConfigured means that the tables exist but have no settings or schedule yet.
var ErrNotConfigured = store.ErrNotConfigured

// Settings are what every process that works on a book must agree on, so they
// are kept in it.
type Settings struct {
	// Source names the book in its messages. It can't change once there is a batch.
	Source string `json:"source"`
	// MaxBatchOrders and MaxBatchBytes limit one batch.
	MaxBatchOrders int `json:"max_batch_orders"`
	MaxBatchBytes  int `json:"max_batch_bytes"`
	// MaxBatchTotal is a decimal in major units of any currency, or "" for no limit.
	MaxBatchTotal string `json:"max_batch_total"`

	Topic           string `json:"topic"`
	ReceiptsTopic   string `json:"receipts_topic"`
	DeadLetterTopic string `json:"dead_letter_topic"`
	// RequiredGroups must all confirm a batch for it to be CONSUMED, unless its schedule has a list of its own.
	RequiredGroups []string `json:"required_groups"`

	// Delivery says what publishes a new batch. Empty means ByHook.
	Delivery Delivery `json:"delivery"`
	// Signed keeps a publisher that has no signing key from sending.
	Signed bool `json:"signed"`
	// FourEyes makes a requeue, a delivery by hand, the resolution of a break, and the release of an
	// order above ReleaseAbove wait for a second identity. That is a decimal in major units, or "" for zero.
	// Where the settings file gives it by currency, ReleaseAbove is the lowest of those, and Configure can't change it.
	FourEyes     bool   `json:"four_eyes"`
	ReleaseAbove string `json:"release_above"`
}

// Delivery is what publishes a new batch. Reconcile is the safety net of each.
type Delivery string

// The deliveries.
const (
	// ByHook is the after-commit hook of the close.
	ByHook Delivery = "hook"
	// ByPolling leaves every batch to reconcile's next run.
	ByPolling Delivery = "poll"
	// ByDebezium leaves it to a connector that reads PostgreSQL's log.
	ByDebezium Delivery = "debezium"
)

// Hooked reports whether the close publishes its own batches.
func (d Delivery) Hooked() bool { return d == "" || d == ByHook }

// Settings reads the book's settings.
func (b *Book) Settings(ctx context.Context) (s Settings, err error) {
	err = store.ReadSettings(ctx, b.pool, &s)
	return s, err
}

// Configure stores the book's settings. A change goes into the audit record, under the running program's name.
// Unlike `settlebatch migrate`, it doesn't ask for a change's consequences to be confirmed. Nor can it ask for a
// second person, so while FourEyes is on, it is refused settings that turn that off or raise ReleaseAbove.
func (b *Book) Configure(ctx context.Context, s Settings) error {
	return postgres.InTx(ctx, b.pool, func(tx pgx.Tx) error { return ConfigureTx(ctx, tx, s, store.ProgramActor()) })
}

// ConfigureTx is Configure inside the caller's own transaction. actor is who makes the change, for the audit record.
func ConfigureTx(ctx context.Context, tx pgx.Tx, s Settings, actor string) error {
	if err := s.check(); err != nil {
		return err
	}
	if s.RequiredGroups == nil {
		s.RequiredGroups = []string{}
	}
	if err := store.LockConfiguration(ctx, tx); err != nil {
		return fmt.Errorf("store the book's settings: %w", err)
	}
	if err := checkSource(ctx, tx, s.Source); err != nil {
		return err
	}
	var before Settings
	err := store.ReadSettings(ctx, tx, &before)
	isNewBook := errors.Is(err, ErrNotConfigured)
	if err != nil && !isNewBook {
		return err
	}
	if reflect.DeepEqual(before, s) {
		return nil
	}
	if err := store.SaveSettings(ctx, tx, s); err != nil {
		return fmt.Errorf("store the book's settings: %w", err)
	}
	if isNewBook {
		return nil
	}
	err = store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   actor,
		Action:  "settings.change",
		Subject: "book",
		Detail:  map[string]any{"before": before, "after": s},
	})
	if err != nil || slices.Equal(before.RequiredGroups, s.RequiredGroups) {
		return err
	}
	return applyRequiredGroups(ctx, tx, before.RequiredGroups)
}

// applyRequiredGroups comes after the audit entry, from which it learns which groups have been off the list.
func applyRequiredGroups(ctx context.Context, tx pgx.Tx, oldGroups []string) error {
	// The lock is for a group that comes off the list. An empty list has none, and may have very many batches to lock.
	if len(oldGroups) > 0 {
		if err := store.LockUnconfirmedBatches(ctx, tx); err != nil {
			return fmt.Errorf("apply the required groups: %w", err)
		}
	}
	return store.ApplyRequiredGroups(ctx, tx)
}

func (s Settings) check() error {
	// No currency has more decimals than this one, so a limit that is zero in it is zero in all.
	const finestCurrency = "CLF"
	maxTotal, err := tally.Limit(s.MaxBatchTotal, finestCurrency)
	knownDelivery := s.Delivery.Hooked() || s.Delivery == ByPolling || s.Delivery == ByDebezium
	topicsClash := s.Topic == s.ReceiptsTopic || s.Topic == s.DeadLetterTopic || s.ReceiptsTopic == s.DeadLetterTopic
	switch {
	case err != nil || maxTotal == 0:
		return fmt.Errorf("the limit on a batch's total, %q, is not a decimal above zero", s.MaxBatchTotal)
	case s.Source == "" || s.MaxBatchOrders < 1 || s.MaxBatchBytes < 1:
		return errors.New("settings need a source, and limits on a batch's orders and bytes")
	case !knownDelivery:
		return fmt.Errorf("delivery %.20q is not hook, poll or debezium", s.Delivery)
	case s.Delivery == ByDebezium && s.Signed:
		//nolint:staticcheck // The capital letter is that of a name.
		return errors.New(`Debezium can't sign batches; choose another delivery, or set signing.key_file to ""`)
	case s.Topic != "" && topicsClash:
		return fmt.Errorf("the three topics must differ, but are %s, %s and %s",
			s.Topic, s.ReceiptsTopic, s.DeadLetterTopic)
	}
	return nil
}

// checkSource refuses to rename a book that has made batches.
func checkSource(ctx context.Context, tx pgx.Tx, source string) error {
	inUse, err := store.BatchSource(ctx, tx)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil:
		return fmt.Errorf("read the book's source: %w", err)
	case inUse != source:
		return fmt.Errorf("source is %q, but this book has made batches as %q, and consumers know them by it; "+
			"set source: %s", source, inUse, inUse)
	}
	return nil
}
