package ops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// This file has the answers about an upload for a person who has no shell. Each rests on the version that they saw, and
// a batch that they take from the gateway comes as a download.

const takeAction = "gateway.take"

func init() {
	onApproval(takeAction, approvable[uploadInput]{carryOut: approveTaking, whyEnded: whyUploadRequestEnded})
}

// UploadVerdict is what a person wants done about an upload.
type UploadVerdict string

// The verdicts.
const (
	// UploadArrived is ConfirmUpload, and UploadResend is ResendUpload.
	UploadArrived UploadVerdict = "arrived"
	UploadResend  UploadVerdict = "resend"
	// UploadTake is HandOverUpload with no folder. TakenFile then gives the file to whoever carried it out.
	UploadTake UploadVerdict = "take"
)

// UploadAnswer is a verdict about one batch.
type UploadAnswer struct {
	Verdict         UploadVerdict
	BatchID, Reason string
	// Version is the upload's FactsVersion, as the person saw it.
	Version string
	gateway.Assurances
}

// AnswerUpload is refused if the upload has changed. It may need approval. Only a resend can have NotQueued.
func (s *Service) AnswerUpload(ctx context.Context, caller Caller, a UploadAnswer) (Resent, error) {
	d, err := s.beginUploadDecision(ctx, caller, a.BatchID, a.Reason)
	if err != nil {
		return Resent{}, err
	}
	d.version = a.Version
	switch a.Verdict {
	case UploadArrived:
		return Resent{BatchID: d.batch.ID}, s.confirmUpload(ctx, d)
	case UploadResend:
		return s.resendUpload(ctx, d, a.Assurances)
	case UploadTake:
		return Resent{BatchID: d.batch.ID}, s.takeUpload(ctx, d)
	default:
		return Resent{}, invalid("verdict", "must be arrived, resend or take")
	}
}

func approveTaking(ctx context.Context, s *Service, a approved[uploadInput]) (string, error) {
	answer := UploadAnswer{Verdict: UploadTake, BatchID: a.input.BatchID, Reason: a.reason}
	taken, err := s.AnswerUpload(ctx, a.caller, answer)
	return fmt.Sprintf("The gateway will not upload batch %s. Download its file from the upload's page in the "+
		"console, and give it to the bank.", taken.BatchID), err
}

func (s *Service) takeUpload(ctx context.Context, d uploadDecision) error {
	bank, err := s.bankWithNoSecrets(d.batch.PayingGroup)
	if err != nil {
		return err
	}
	file, err := bank.Render(ctx, s.pool, d.batch, d.sha256)
	if err != nil {
		return err
	}
	return s.decideUpload(ctx, d, uploadChange{
		action:  takeAction,
		summary: "Take " + d.inWords + " from the gateway, for the approver to download and give to the bank",
		check:   func(c gateway.Case) error { return checkTaking(c, bank) },
		apply:   func(tx pgx.Tx, c gateway.Case) error { return c.HandTo(ctx, tx, bank, file, d.caller.name) },
	})
}

const askForByHand = "ask a platform engineer to write the file on the gateway's machine"

// bankWithNoSecrets refuses a bank whose files can't be written without the gateway's keys.
func (s *Service) bankWithNoSecrets(group string) (*gateway.Bank, error) {
	for _, settings := range s.file.Banks {
		if settings.Group != group {
			continue
		}
		if settings.PGP.Encrypt || settings.PGP.Sign {
			return nil, refused("the files for bank %s are sealed with keys that only the gateway has; %s",
				settings.Name, askForByHand)
		}
		settings.PGP = gateway.PGP{}
		return gateway.OpenOffline(settings, nil)
	}
	return nil, refused("the console's settings don't describe this bank, so it can't write its file; %s", askForByHand)
}

func checkTaking(c gateway.Case, bank *gateway.Bank) error {
	err := c.CheckByHand(bank)
	if errors.Is(err, fs.ErrPermission) {
		return refused("the console may not read the gateway's notes of what it has sent; %s", askForByHand)
	}
	return err
}

// whyNotTake gives nil if the batch could be taken as a download.
func (s *Service) whyNotTake(c gateway.Case) error {
	bank, err := s.bankWithNoSecrets(c.Group)
	if err != nil {
		return err
	}
	return checkTaking(c, bank)
}

// TakenFile gives a batch's file to the person who took it from the gateway, until the bank is known to have it.
// Nobody else gets it, so that two people don't each give it to the bank.
func (s *Service) TakenFile(ctx context.Context, caller Caller, batchID string) (gateway.File, error) {
	if err := caller.checkFor(keys.Operate, payerOfBatch(batchID)); err != nil {
		return gateway.File{}, err
	}
	u, err := s.UploadCase(ctx, caller, batchID)
	if err != nil {
		return gateway.File{}, err
	}
	if !u.InCallersHands {
		return gateway.File{}, refused("only the person who took batch %s from the gateway gets its file, "+
			"and only until the bank is known to have it", u.BatchID)
	}
	bank, err := s.bankWithNoSecrets(u.Group)
	if err != nil {
		return gateway.File{}, err
	}
	outgoing, err := store.ReadBatchToSend(ctx, s.pool, u.BatchID)
	if err != nil {
		return gateway.File{}, err
	}
	batch, err := settlement.DecodeBatch(outgoing.Batches[0].Message)
	if err != nil {
		return gateway.File{}, err
	}
	return bank.Render(ctx, s.pool, batch, u.SHA256)
}
