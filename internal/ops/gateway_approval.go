package ops

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/store"
)

// uploadInput is what a request about an upload stores.
type uploadInput struct {
	BatchID string
	gateway.Assurances
	// Out is the folder of `gateway by-hand`.
	Out string
}

func init() {
	onApproval("gateway.arrived", approvable[uploadInput]{carryOut: approveArrival, whyEnded: whyUploadRequestEnded})
	onApproval("gateway.resend", approvable[uploadInput]{carryOut: approveResending, whyEnded: whyUploadRequestEnded})
	onApproval("gateway.by_hand", approvable[uploadInput]{
		carryOut:  approveHanding,
		whyEnded:  whyUploadRequestEnded,
		onMachine: "writes the bank's file to a folder on the approver's own machine",
	})
	onApproval("gateway.dismiss", approvable[int64]{carryOut: approveDismissal, whyEnded: whyDismissalEnded})
}

func approveArrival(ctx context.Context, s *Service, a approved[uploadInput]) (string, error) {
	id, err := s.ConfirmUpload(ctx, a.caller, a.input.BatchID, a.reason)
	return fmt.Sprintf("Batch %s is on record as delivered.", id), err
}

func approveResending(ctx context.Context, s *Service, a approved[uploadInput]) (string, error) {
	resending := Resending{BatchID: a.input.BatchID, Reason: a.reason, Assurances: a.input.Assurances}
	resent, err := s.ResendUpload(ctx, a.caller, resending)
	said := fmt.Sprintf("The gateway may upload batch %s once more.", resent.BatchID)
	if resent.NotQueued != "" {
		said += fmt.Sprintf(" Its message could not be published again: %s. "+
			"`serve` tries again, or run `settlebatch reconcile --batch %s`.", resent.NotQueued, resent.BatchID)
	}
	return said, err
}

func approveHanding(ctx context.Context, s *Service, a approved[uploadInput]) (string, error) {
	handing := Handing{BatchID: a.input.BatchID, Out: a.input.Out, Reason: a.reason, Secret: a.secret}
	handed, err := s.HandOverUpload(ctx, a.caller, handing)
	return fmt.Sprintf("Wrote %s. Give it to the bank, and run `settlebatch gateway arrived %s --reason …`.",
		handed.Path, handed.BatchID), err
}

func approveDismissal(ctx context.Context, s *Service, a approved[int64]) (string, error) {
	name, err := s.DismissFetchedFile(ctx, a.caller, a.input, a.reason)
	return fmt.Sprintf("Dismissed %s.", name), err
}

// uploadFacts change with the upload's state, and when the bank or the gateway shows that the bank has the file.
func uploadFacts(c gateway.Case) string {
	return fmt.Sprintf("%s, confirmed %t, answered %t", c.Terms(), c.Confirmed, c.BankAnswered)
}

func whyUploadRequestEnded(ctx context.Context, s *Service, r approval.Approval, in uploadInput) (string, error) {
	var why string
	err := s.try(ctx, func(tx pgx.Tx) error {
		c, err := gateway.OpenCase(ctx, tx, in.BatchID)
		if errors.Is(err, store.ErrNotFound) || err == nil && uploadFacts(c) != r.Facts {
			why = "the upload, or what the bank has said about its batch, has changed"
			return nil
		}
		return err
	})
	return why, err
}

func fetchedFileFacts(file store.GatewayFile) string {
	return fmt.Sprintf("%s, %s, %s", file.State, file.ListedAs, file.KeptAs)
}

func whyDismissalEnded(ctx context.Context, s *Service, r approval.Approval, id int64) (why string, err error) {
	file, err := store.ReadGatewayFile(ctx, s.pool, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && fetchedFileFacts(file) != r.Facts {
		return "the file has changed, or has been tried again or dismissed", nil
	}
	return "", err
}
