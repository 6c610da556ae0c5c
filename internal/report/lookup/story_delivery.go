package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/delivery/deadletters"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// refusalsInWords has the outcomes of receipts that don't confirm their batch. An event's Reason keeps the outcome
// itself, since programs read it.
var refusalsInWords = map[settlement.Outcome]string{
	settlement.Done:         "Its receipt has another count, total or content than we sent.",
	settlement.Skipped:      "It skipped the batch, since it began after the batch was sent.",
	settlement.DeadLettered: "It gave the batch up.",
}

// explainDelivery gives a ReasonText to the event at which an order's batch has stopped, on its way to the bank.
func explainDelivery(ctx context.Context, pool *pgxpool.Pool, order Order, events []Event) error {
	for i := range events {
		event := &events[i]
		_, batchID := event.Topic()
		var err error
		switch {
		case event.What == "batched" && batchID == order.BatchID && order.Status == settlement.Batched:
			event.ReasonText, err = whyNotSent(ctx, pool, batchID)
		case event.What == "not consumed":
			event.ReasonText = refusalsInWords[settlement.Outcome(event.Reason)]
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
	var groups []GivenUp
	err := postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		groups, err = WhoGaveUp(ctx, tx, batchID)
		return err
	})
	for _, given := range groups {
		if given.Group == event.Origin {
			event.ReasonText += " " + given.Cause
		}
	}
	return err
}

// GivenUp is a consumer group that has an open dead letter for a batch.
type GivenUp struct {
	Group string
	// Cause is in whole sentences.
	Cause string
}

// WhoGaveUp lists them in order of name, whether or not the batch waits for them. It doesn't need Kafka.
func WhoGaveUp(ctx context.Context, tx pgx.Tx, batchID string) (groups []GivenUp, err error) {
	open, err := store.ListOpenDeadLetters(ctx, tx, store.OpenDeadLetterQuery{BatchID: batchID, Limit: MaxLimit})
	for _, letter := range open {
		cause := deadletters.Letter{DeadLetter: consumer.DeadLetter{ErrorType: letter.ErrorType}}.Cause()
		switch {
		case letter.ErrorType == "":
			cause = "Its dead letter, which has the cause, has not been read from Kafka yet."
		case letter.ErrorMessage != "":
			cause += fmt.Sprintf(" Its error was %.500q.", letter.ErrorMessage)
		}
		groups = append(groups, GivenUp{Group: letter.Group, Cause: cause})
	}
	return groups, err
}
