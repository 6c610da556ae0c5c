package ops

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/restore"
)

// UnknownBatches reads the topics, and lists the batches that Kafka knows and the book doesn't. Their payers are
// frozen. otherTopics are any that batches went to, and that neither the book nor the settings file names.
func (s *Service) UnknownBatches(ctx context.Context, caller Caller, otherTopics ...string) ([]restore.Unknown, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return nil, err
	}
	search, err := s.newSearch(ctx, otherTopics)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, topicReadTimeout)
	defer cancel()
	return search.FindUnknown(ctx)
}

func (s *Service) newSearch(ctx context.Context, otherTopics []string) (restore.Search, error) {
	cluster, err := s.cluster()
	if err != nil {
		return restore.Search{}, err
	}
	settings, err := s.book.Settings(ctx)
	if err != nil {
		return restore.Search{}, err
	}
	search := restore.Search{Pool: s.pool, Cluster: cluster, Settings: settings, OtherTopics: otherTopics, Log: s.log}
	if s.file.States("kafka.topic") {
		search.NewerTopic = s.file.Kafka.Topic
	}
	if s.file.States("kafka.receipts_topic") {
		search.NewerReceiptsTopic = s.file.Kafka.ReceiptsTopic
	}
	return search, nil
}

// TakenBack is what TakeBack did.
type TakenBack struct {
	Payers []restore.TakenBack `json:"payers"`
	// Errors say why a payer stays frozen.
	Errors []string `json:"errors"`
	// InboxRows counts the rows that the inbox got back, for files that were written after the backup.
	InboxRows int64 `json:"inbox_rows"`
	restore.Runbook
}

// NeedsPerson reports whether a payer is still frozen, an order was held, or an upload is in doubt.
func (t TakenBack) NeedsPerson() bool {
	hasHeld := func(payer restore.TakenBack) bool { return len(payer.Held)+len(payer.LeftOut) > 0 }
	return len(t.Errors) > 0 || len(t.UploadsInDoubt) > 0 || slices.ContainsFunc(t.Payers, hasHeld)
}

// TakeBack makes the unknown batches the book's own, brings the receipts and the inbox up to date, and says what is
// left for a person to do. Each payer is taken back whole or not at all, and one that fails doesn't stop the others.
func (s *Service) TakeBack(
	ctx context.Context, caller Caller, reason string, otherTopics ...string,
) (TakenBack, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return TakenBack{}, err
	}
	reason, err := CheckReason(reason)
	if err != nil {
		return TakenBack{}, err
	}
	unknown, err := s.UnknownBatches(ctx, caller, otherTopics...)
	if err != nil {
		return TakenBack{}, err
	}

	if err := s.beginEventEpoch(ctx); err != nil {
		return TakenBack{}, err
	}
	const restored = "the book was restored from a backup"
	// The backup may have a request as waiting that has since been declined, or approved and carried out.
	if err := approval.LapseAll(ctx, s.pool, restored); err != nil {
		return TakenBack{}, err
	}
	// It may also have a session that has since been ended.
	if _, err := s.endSessions(ctx, caller, keys.SessionFilter{}, "session.end", restored); err != nil {
		return TakenBack{}, err
	}

	result := TakenBack{Payers: []restore.TakenBack{}, Errors: []string{}}
	for _, payer := range payersOf(unknown) {
		taken, err := s.takeBackPayer(ctx, caller, payer, reason)
		if err != nil {
			result.Errors = append(result.Errors, err.Error())
			continue
		}
		result.Payers = append(result.Payers, taken)
	}

	search, err := s.newSearch(ctx, otherTopics)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, topicReadTimeout)
	defer cancel()
	result.InboxRows, err = search.RereadReceipts(ctx)
	if err != nil {
		return result, err
	}
	gateways, err := s.rebuildGateways(ctx, caller, reason)
	if err != nil {
		return result, err
	}
	result.InboxRows += gateways.InboxRows
	result.Runbook, err = search.CheckRunbook(ctx)
	return result, err
}

func (s *Service) rebuildGateways(ctx context.Context, caller Caller, reason string) (g restore.Gateways, err error) {
	// The backup may be from before a bank was added.
	if err := s.registerGateways(ctx); err != nil {
		return g, err
	}
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) (err error) {
		g, err = restore.RebuildGatewaysTx(ctx, tx)
		for _, id := range g.NewlyInDoubt {
			record.audit("gateway.doubt", "batch:"+id, nil)
		}
		return err
	})
	return g, err
}

// payersOf takes batches in order of payer.
func payersOf(batches []restore.Unknown) []string {
	var payers []string
	for _, batch := range batches {
		payers = append(payers, batch.Payer)
	}
	return slices.Compact(payers)
}

func (s *Service) takeBackPayer(ctx context.Context, caller Caller, payer, reason string) (restore.TakenBack, error) {
	var taken restore.TakenBack
	err := s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) (err error) {
		taken, err = restore.TakeBackTx(ctx, tx, payer)
		if err != nil {
			return err
		}
		for _, batch := range taken.Adopted {
			record.audit("batch.take_back", "batch:"+batch.ID, detail{
				"sha256": batch.SHA256,
				"voided": taken.Voided,
				"held":   batch.Held,
			})
		}
		for _, id := range taken.LeftOut {
			record.audit("order.hold", store.OrderSubject(payer, id), detail{"left_out_of_a_batch": true})
		}
		return nil
	})
	return taken, err
}

// MarkDelivered records that a group's files for these batches were written before a restore, so that the group
// doesn't write them again. It marks all or none, and returns their ids.
func (s *Service) MarkDelivered(
	ctx context.Context, caller Caller, files restore.Delivered, reason string,
) (marked []string, err error) {
	if err := caller.Check(keys.Manage); err != nil {
		return nil, err
	}
	reason, err = CheckReason(reason)
	if err != nil {
		return nil, err
	}
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
		marked, err = files.MarkTx(ctx, tx)
		for _, id := range marked {
			record.audit("batch.mark_delivered", "batch:"+id,
				detail{"group": files.Group, "orders_compared": files.OrdersCompared})
		}
		return err
	})
	return marked, err
}

// DismissBatch declares that the unknown batch with a SHA-256 is not this book's, and returns its id.
func (s *Service) DismissBatch(ctx context.Context, caller Caller, sha256, reason string) (string, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return "", err
	}
	reason, err := CheckReason(reason)
	if err != nil {
		return "", err
	}
	sha256 = strings.ToLower(sha256)

	var batchID string
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) (err error) {
		batchID, err = restore.DismissTx(ctx, tx, sha256)
		if err != nil {
			return err
		}
		record.audit("batch.dismiss", "batch:"+batchID, detail{"sha256": sha256})
		return nil
	})
	return batchID, err
}
