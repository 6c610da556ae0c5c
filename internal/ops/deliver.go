package ops

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/byhand"
	"example.com/settlebatch/internal/delivery/outfile"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

// Delivery asks for a batch's file to be written without Kafka.
type Delivery struct {
	BatchID string
	// Out is the group's folder, on this machine.
	Out    string
	Group  string
	Format string
	Reason string
	// Skipped allows a batch that was published before the group began.
	Skipped bool
}

// Delivered is what a Delivery did.
type Delivered struct {
	Batch lookup.Batch
	// Written is false if the group had the batch already.
	Written bool
	// Warning says what the file that was written lacks. It is usually empty.
	Warning string
}

// DeliverBatch writes a batch's file through the group's inbox, so that its copy on the topic is a duplicate.
// It may need approval.
func (s *Service) DeliverBatch(ctx context.Context, caller Caller, d Delivery) (Delivered, error) {
	caller, err := s.identify(ctx, caller)
	if err != nil {
		return Delivered{}, err
	}
	if err := caller.checkFor(keys.Operate, payerOfBatch(d.BatchID)); err != nil {
		return Delivered{}, err
	}
	d.Reason, err = CheckReason(d.Reason)
	if err != nil {
		return Delivered{}, err
	}
	found, err := lookup.FindBatch(ctx, s.pool, d.BatchID)
	if err != nil {
		return Delivered{}, err
	}
	d.BatchID = found.ID

	ctx, cancel := context.WithTimeout(ctx, byhand.Timeout)
	defer cancel()
	batch, err := byhand.Read(ctx, s.pool, d.BatchID, d.Group)
	if err != nil {
		return Delivered{}, err
	}
	folder, warning, err := s.openForDelivery(ctx, d, batch)
	if err != nil {
		return Delivered{}, err
	}
	if err := s.recordDelivery(ctx, caller, d, found.Batch); err != nil {
		return Delivered{}, err
	}
	written, err := byhand.Write(ctx, s.pool, s.log, folder, batch)
	if !written {
		warning = ""
	}
	return Delivered{Batch: found.Batch, Written: written, Warning: warning}, err
}

// openForDelivery changes nothing, and comes before the approval, so that nobody approves what would be refused.
func (s *Service) openForDelivery(
	ctx context.Context, d Delivery, batch store.StoredBatch,
) (folder *outfile.Dir, warning string, err error) {
	if err := s.checkNotGateway(ctx, d.Group); err != nil {
		return nil, "", err
	}
	folder, err = outfile.Open(ctx, d.Out, batch.Source, d.Group, d.Format)
	if err != nil {
		return nil, "", err
	}
	folder.DeliversSkipped = d.Skipped
	warning, err = folder.CheckDelivery(ctx, s.pool, s.log, batch.Message)
	if errors.Is(err, consumer.ErrSkipped) {
		return nil, "", refused("%v. It may have been paid elsewhere; if you know that it wasn't, add --skipped", err)
	}
	if _, isRefusal := errors.AsType[outfile.Refusal](err); isRefusal {
		return nil, "", withKind(Refused, err)
	}
	return folder, warning, err
}

// recordDelivery approves and audits. The entry comes before the file, which can't be part of a transaction, so that a
// delivery that is cut short leaves its mark too.
func (s *Service) recordDelivery(ctx context.Context, caller Caller, d Delivery, batch lookup.Batch) error {
	details := detail{"group": d.Group, "out": d.Out}
	if d.Skipped {
		details["skipped"] = true
	}
	return s.commit(ctx, caller, d.Reason, func(tx pgx.Tx, record *record) error {
		request, err := requestToDeliver(ctx, tx, d, batch)
		if err != nil {
			return err
		}
		if err := record.ask(ctx, request); err != nil {
			return err
		}
		record.audit(request.Action, request.Subject, details)
		return nil
	})
}
