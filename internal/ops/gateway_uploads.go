package ops

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
)

// uploadDecision is a person's request about one batch's upload, once it has been authorized and validated.
type uploadDecision struct {
	caller Caller
	reason string
	batch  settlement.Batch
	sha256 string
	// inWords names the batch, with its count and total.
	inWords string
	// version is empty, or that of the upload as the caller saw it.
	version string
}

func (s *Service) beginUploadDecision(
	ctx context.Context, caller Caller, batchID, reason string,
) (d uploadDecision, err error) {
	if d.caller, err = s.identify(ctx, caller); err != nil {
		return d, err
	}
	if err := d.caller.checkFor(keys.Operate, payerOfBatch(batchID)); err != nil {
		return d, err
	}
	if d.reason, err = CheckReason(reason); err != nil {
		return d, err
	}
	found, err := lookup.FindBatch(ctx, s.pool, batchID)
	if err != nil {
		return d, err
	}
	outgoing, err := store.ReadBatchToSend(ctx, s.pool, found.ID)
	if err != nil {
		return d, err
	}
	d.inWords = batchInWords(found.Batch)
	d.sha256 = outgoing.Batches[0].SHA256
	d.batch, err = settlement.DecodeBatch(outgoing.Batches[0].Message)
	return d, err
}

// uploadChange is one kind of decision. Its terms are whatever two people must agree on beside the upload's state.
type uploadChange struct {
	action, terms string
	// summary is for the approver, who is also shown the terms.
	summary string
	input   uploadInput
	check   func(gateway.Case) error
	apply   func(pgx.Tx, gateway.Case) error
}

// decideUpload checks a change, asks for approval, makes it and audits it.
func (s *Service) decideUpload(ctx context.Context, d uploadDecision, change uploadChange) error {
	return s.commit(ctx, d.caller, d.reason, func(tx pgx.Tx, record *record) error {
		c, err := gateway.OpenCase(ctx, tx, d.batch.ID)
		if errors.Is(err, store.ErrNotFound) {
			return refused("no gateway carries batch %s", d.batch.ID)
		}
		if err != nil {
			return err
		}
		if c.SHA256 != d.sha256 {
			return store.ErrUploadChanged
		}
		if d.version != "" && d.version != c.FactsVersion() {
			return refused("the upload of batch %s %w; look at it again", d.batch.ID, bank.ErrStale)
		}
		if err := change.check(c); err != nil {
			return withKind(Refused, err)
		}
		subject := "batch:" + d.batch.ID
		terms := c.Terms() + change.terms
		change.input.BatchID = d.batch.ID
		err = record.ask(ctx, approval.Request{
			Action:  change.action,
			Subject: subject,
			Terms:   terms,
			Facts:   uploadFacts(c),
			Summary: change.summary + change.terms,
			Input:   change.input,
			Payers:  []string{c.Payer},
		})
		if err != nil {
			return err
		}
		record.audit(change.action, subject, detail{"group": c.Group, "doubt": c.Doubt, "terms": terms})
		return change.apply(tx, c)
	})
}

// ConfirmUpload answers a doubt: the bank has the batch. It returns the batch's id, and may need approval.
func (s *Service) ConfirmUpload(ctx context.Context, caller Caller, batchID, reason string) (string, error) {
	d, err := s.beginUploadDecision(ctx, caller, batchID, reason)
	if err != nil {
		return "", err
	}
	return d.batch.ID, s.confirmUpload(ctx, d)
}

func (s *Service) confirmUpload(ctx context.Context, d uploadDecision) error {
	return s.decideUpload(ctx, d, uploadChange{
		action:  "gateway.arrived",
		summary: "Record that the bank has " + d.inWords,
		check:   gateway.Case.CheckInDoubt,
		apply:   func(tx pgx.Tx, c gateway.Case) error { return c.Arrived(ctx, tx, d.batch) },
	})
}

// Resending answers a doubt: the bank doesn't have the batch.
type Resending struct {
	BatchID, Reason string
	gateway.Assurances
}

// Resent is what ResendUpload did.
type Resent struct {
	BatchID string `json:"batch_id"`
	// NotQueued is empty unless the gateway has lost the batch's message and that could not be published again.
	NotQueued string `json:"not_queued,omitempty"`
}

// ResendUpload lets the gateway upload a batch once more. It may need approval.
func (s *Service) ResendUpload(ctx context.Context, caller Caller, r Resending) (Resent, error) {
	d, err := s.beginUploadDecision(ctx, caller, r.BatchID, r.Reason)
	if err != nil {
		return Resent{}, err
	}
	return s.resendUpload(ctx, d, r.Assurances)
}

func (s *Service) resendUpload(ctx context.Context, d uploadDecision, assured gateway.Assurances) (Resent, error) {
	var terms string
	if assured.TemporaryFileGone {
		terms += ", its temporary file being gone"
	}
	if assured.AnswersAreWrong {
		terms += ", although the bank has answered"
	}
	var hasJob bool
	err := s.decideUpload(ctx, d, uploadChange{
		action:  "gateway.resend",
		summary: "Let the gateway upload " + d.inWords + " once more",
		input:   uploadInput{Assurances: assured},
		terms:   terms,
		check:   func(c gateway.Case) error { return c.CheckResend(assured) },
		apply: func(tx pgx.Tx, c gateway.Case) error {
			hasJob = c.HasJob
			return c.Resend(ctx, tx)
		},
	})
	resent := Resent{BatchID: d.batch.ID}
	if err != nil || hasJob {
		return resent, err
	}
	// A restore takes the gateway's queue back, and leaves its offsets where they were.
	if err := s.publishAgain(ctx, d); err != nil {
		resent.NotQueued = err.Error()
	}
	return resent, nil
}

func (s *Service) publishAgain(ctx context.Context, d uploadDecision) error {
	e, err := s.engine(ctx)
	if err != nil {
		return err
	}
	report, err := e.reconciler.Once(ctx, reconcile.Options{Actor: d.caller.name, BatchIDs: []string{d.batch.ID}})
	if err == nil && report.Count(reconcile.Republished) == 0 {
		return errors.New("no broker has acknowledged it")
	}
	return err
}

// Handing asks for a gateway's batch as a file, to be given to the bank by other means.
type Handing struct {
	BatchID, Reason string
	// Out is a folder on this machine.
	Out string
	// Secret gives the passphrase of our PGP key. It may be nil.
	Secret gateway.Secret
}

// Handed is what HandOverUpload did.
type Handed struct {
	BatchID string `json:"batch_id"`
	Path    string `json:"path"`
}

// HandOverUpload takes a batch from its gateway, and writes the file that the gateway would have uploaded. The batch is
// then in doubt, until ConfirmUpload or ResendUpload. It may need approval.
func (s *Service) HandOverUpload(ctx context.Context, caller Caller, h Handing) (Handed, error) {
	d, err := s.beginUploadDecision(ctx, caller, h.BatchID, h.Reason)
	if err != nil {
		return Handed{}, err
	}
	bank, err := s.openBankOf(ctx, d.batch, h.Secret)
	if err != nil {
		return Handed{}, err
	}
	file, err := bank.Render(ctx, s.pool, d.batch, d.sha256)
	if err != nil {
		return Handed{}, err
	}
	handover, err := bank.PrepareHandover(file, h.Out)
	if err != nil {
		return Handed{}, err
	}
	err = s.decideUpload(ctx, d, uploadChange{
		action:  "gateway.by_hand",
		summary: "Take " + d.inWords + " from the gateway, and write it on the approver's machine",
		input:   uploadInput{Out: h.Out},
		terms:   fmt.Sprintf(", to %q", handover.Path),
		check:   func(c gateway.Case) error { return c.CheckByHand(bank) },
		apply:   func(tx pgx.Tx, c gateway.Case) error { return handover.Commit(ctx, tx, c, d.caller.name) },
	})
	if err != nil {
		return Handed{}, errors.Join(err, handover.Discard())
	}
	if err := handover.Place(); err != nil {
		return Handed{}, fmt.Errorf("the gateway has given up batch %s, but its file could not be written; "+
			"`settlebatch gateway resend` gives it back: %w", d.batch.ID, err)
	}
	return Handed{BatchID: d.batch.ID, Path: handover.Path}, nil
}

// openBankOf needs no way to log in to the bank, since that may be what is broken.
func (s *Service) openBankOf(
	ctx context.Context, batch settlement.Batch, secret gateway.Secret,
) (*gateway.Bank, error) {
	for _, settings := range s.file.Banks {
		if settings.Group != batch.PayingGroup {
			continue
		}
		bank, err := gateway.OpenOffline(settings, secret)
		if err != nil {
			return nil, withKind(Invalid, err)
		}
		return bank, store.RegisterGateway(ctx, s.pool, settings.Registration())
	}
	return nil, refused("none of the settings' banks carries batch %s, whose paying group is %q",
		batch.ID, batch.PayingGroup)
}
