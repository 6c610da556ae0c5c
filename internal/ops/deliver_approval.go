package ops

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

const deliverAction = "batch.deliver"

func init() {
	onApproval(deliverAction, approvable[Delivery]{
		carryOut: func(ctx context.Context, s *Service, a approved[Delivery]) (string, error) {
			d := a.input
			d.Reason = a.reason
			delivered, err := s.DeliverBatch(ctx, a.caller, d)
			if !delivered.Written {
				return fmt.Sprintf("Group %s had batch %s already, so nothing was written.", d.Group, d.BatchID), err
			}
			return strings.TrimSpace(fmt.Sprintf("Wrote batch %s to %s. %s", d.BatchID, d.Out, delivered.Warning)), err
		},
		facts:     deliveryFacts,
		changed:   "the group has got the batch by another way",
		inputOf:   firstReleaseDelivery,
		onMachine: "writes a file on the machine that has the group's folder",
	})
}

func requestToDeliver(ctx context.Context, tx postgres.DB, d Delivery, batch lookup.Batch) (approval.Request, error) {
	terms := fmt.Sprintf("%s to %s in %q", d.Format, d.Group, d.Out)
	if d.Skipped {
		terms += ", even if it is from before that group began"
	}
	facts, err := deliveryFacts(ctx, tx, d)
	d.Reason = "" // The request has its own.
	return approval.Request{
		Action:  deliverAction,
		Subject: "batch:" + d.BatchID,
		Terms:   terms,
		Facts:   facts,
		Summary: fmt.Sprintf("On the approver's machine, deliver %s as %s", batchInWords(batch), terms),
		Input:   d,
		Payers:  []string{batch.Payer},
	}, err
}

func batchInWords(b lookup.Batch) string {
	return fmt.Sprintf("batch %s (%s, %s)",
		b.ID, render.Count(b.OrderCount, "order", "orders"), settlement.FormatAmount(b.Total, b.Currency))
}

// deliveryFacts are empty until the group has the batch.
func deliveryFacts(ctx context.Context, db postgres.DB, d Delivery) (string, error) {
	confirmed, err := store.GroupHasConfirmed(ctx, db, d.Group, d.BatchID)
	if err != nil || !confirmed {
		return "", err
	}
	return "delivered", nil
}

// firstReleaseDelivery reads a request whose terms are as requestToDeliver gives them.
func firstReleaseDelivery(request approval.Approval) (Delivery, error) {
	d := Delivery{BatchID: strings.TrimPrefix(request.Subject, "batch:")}
	var rest, out string
	d.Format, rest, _ = strings.Cut(request.Terms, " to ")
	d.Group, out, _ = strings.Cut(rest, ` in "`)
	// If the folder can't be read, neither can the request be approved, but it must not keep others from being listed.
	d.Out, _ = strconv.Unquote(`"` + out)
	return d, nil
}
