package lookup

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// gaveUp is the reason of the event for a dead letter. explainDelivery adds the cause.
const gaveUp = "It gave the batch up."

// explainDelivery gives a reason to the event at which an order's batch has stopped, on its way to the bank.
func explainDelivery(ctx context.Context, pool *pgxpool.Pool, order Order, events []Event) error {
	for i := range events {
		event := &events[i]
		_, batchID := event.Topic()
		var err error
		switch {
		case event.What == "batched" && batchID == order.BatchID && order.Status == settlement.Batched:
			event.Reason, err = whyNotSent(ctx, pool, batchID)
		case event.What == "not consumed" && event.Reason == gaveUp:
			err = addCause(ctx, pool, batchID, event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// whyNotSent goes by the payer's first batch that is unpublished, since the others wait for that one.
func whyNotSent(ctx context.Context, pool *pgxpool.Pool, batchID string) (string, error) {
	failures, err := collect(ctx, pool, pgx.RowTo[store.SendFailure], `
		select coalesce(own.failure, first.failure, '')
		from settlement.batch_states own,
		lateral (
			select failure from settlement.batch_states s
			where payer = own.payer and `+store.Unpublished+`
			order by sequence limit 1) first
		where own.id = @batch_id`,
		store.Args{"batch_id": batchID})
	if err != nil || len(failures) == 0 {
		return "", err
	}
	return SendFailureInWords(failures[0]), nil
}

// SendFailureInWords gives a sentence that says why a batch is not published.
func SendFailureInWords(failure store.SendFailure) string {
	switch failure {
	case store.BrokerUnreachable:
		return "Kafka, which carries batches on their way to the bank, could not be reached."
	case store.BrokerRefused:
		return "Kafka, which carries batches on their way to the bank, refused to take it."
	default:
		return "Kafka has not acknowledged it yet."
	}
}

func addCause(ctx context.Context, pool *pgxpool.Pool, batchID string, event *Event) error {
	groups, err := WhoGaveUp(ctx, pool, batchID)
	for _, given := range groups {
		if given.Group == event.Origin {
			event.Reason += " " + given.Cause
		}
	}
	return err
}

// GivenUp is a consumer group whose latest answer to a batch is a dead letter.
type GivenUp struct {
	Group string
	// Cause is in whole sentences.
	Cause string
}

// WhoGaveUp lists them in order of name, whether or not the batch waits for them.
func WhoGaveUp(ctx context.Context, db postgres.DB, batchID string) ([]GivenUp, error) {
	rows, _ := db.Query(ctx, `
		select r.consumer_group, '', ''
		from settlement.receipts r
		where r.batch_id = @batch_id and r.outcome = 'dead_lettered'
		order by r.consumer_group`,
		store.Args{"batch_id": batchID})
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (g GivenUp, err error) {
		var errorType, errorMessage string
		err = row.Scan(&g.Group, &errorType, &errorMessage)
		g.Cause = "Its dead letter, which has the cause, has not been read from Kafka yet."
		return g, err
	})
}
