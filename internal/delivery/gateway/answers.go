package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/disk"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// This file has what a person can decide about an upload. Each decision has a check, to be made before a second person
// is asked, and then the change. That fails with store.ErrUploadChanged if a gateway has come in between.

// Case is an upload, with what the book says about it.
type Case struct {
	store.Upload
	store.Standing
}

// OpenCase returns store.ErrNotFound if no gateway carries the batch.
func OpenCase(ctx context.Context, tx pgx.Tx, batchID string) (c Case, err error) {
	if c.Upload, err = store.OpenUpload(ctx, tx, batchID); err != nil {
		return c, err
	}
	c.Standing, err = store.ReadStanding(ctx, tx, c.Upload)
	return c, err
}

// Terms tell this doubt from any other about the same batch, so that an approval can't be carried over.
func (c Case) Terms() string { return fmt.Sprintf("%.16s as of %d", c.SHA256, c.ChangedAt.UnixMicro()) }

// FactsVersion changes whenever something does that an answer could rest on.
func (c Case) FactsVersion() string {
	facts := fmt.Sprintln(c.SHA256, c.Version, c.State, c.Incarnation, c.NeedsPerson, c.Confirmed, c.BankAnswered)
	digest := sha256.Sum256([]byte(facts))
	return fmt.Sprintf("%x", digest[:6])
}

func (c Case) checkOpen() error {
	switch {
	case c.State == store.UploadDelivered:
		return fmt.Errorf("batch %s is on record as delivered", c.BatchID)
	case c.Frozen:
		return store.ErrFrozen
	default:
		return nil
	}
}

// CheckInDoubt returns nil if the upload waits for a person's answer.
func (c Case) CheckInDoubt() error {
	if err := c.checkOpen(); err != nil || c.NeedsPerson {
		return err
	}
	return fmt.Errorf("batch %s is not in doubt; `settlebatch gateway list` shows those that are", c.BatchID)
}

// Arrived records that the bank has the batch.
func (c Case) Arrived(ctx context.Context, tx pgx.Tx, batch settlement.Batch) error {
	c.Sendings = max(c.Sendings, 1)
	return markDelivered(ctx, tx, c.Upload, batch)
}

// Assurances are what a person who resends a batch has made sure of, where the gateway would otherwise refuse.
type Assurances struct{ TemporaryFileGone, AnswersAreWrong bool }

// CheckResend returns nil if a person's word that the bank doesn't have the batch will stay true.
func (c Case) CheckResend(assured Assurances) error {
	if err := c.CheckInDoubt(); err != nil {
		return err
	}
	switch {
	case c.Confirmed:
		return fmt.Errorf("the gateway's receipt says that the bank has batch %s", c.BatchID)
	case c.BankAnswered && !assured.AnswersAreWrong:
		return fmt.Errorf("the bank has answered for orders of batch %s, so it has the file; "+
			"if those answers are about something else, add --answers-are-wrong", c.BatchID)
	case c.Temporary != "" && !assured.TemporaryFileGone:
		return fmt.Errorf("a rename of %q may still reach the bank. Let the gateway remove that file, and then ask "+
			"the bank again. If it can't, have the bank delete the file, and add --temporary-file-gone", c.Temporary)
	case c.StillBusyFor > 0:
		return fmt.Errorf("the upload of batch %s may go on for another %s; ask the bank again after that",
			c.BatchID, render.Age(c.StillBusyFor))
	default:
		return nil
	}
}

// Resend lets the gateway upload the batch once more.
func (c Case) Resend(ctx context.Context, tx pgx.Tx) error {
	c.State = store.UploadWaiting
	c.Temporary = ""
	c.Doubt = ""
	c.BusyFor = 0
	c.ResendIn = c.Incarnation
	_, err := store.SaveUpload(ctx, tx, c.Upload)
	return err
}

// CheckByHand returns nil if the bank is known not to have the batch.
func (c Case) CheckByHand(bank *Bank) error {
	if err := c.checkOpen(); err != nil {
		return err
	}
	noted, err := keepDir(bank.KeepDir).countSendings(c.BatchID)
	if err != nil {
		return fmt.Errorf("keep_dir: %w", err)
	}
	isUnsent := c.State == store.UploadWaiting || c.State == store.UploadUploading
	showsSignsOfSending := noted > c.Sendings || c.BankAnswered
	personHasAsked := c.ResendIn == c.Incarnation
	if !isUnsent || c.Confirmed || showsSignsOfSending && !personHasAsked {
		return fmt.Errorf("the bank may have batch %s already. Once `settlebatch gateway list` shows it in doubt, "+
			"ask the bank, and run `gateway arrived` or `gateway resend`", c.BatchID)
	}
	return nil
}

// Handover is a batch's file on its way to a person. It stays hidden until the gateway has given the batch up.
type Handover struct {
	// Path is where the file is to appear.
	Path   string
	draft  draft
	keep   keepDir
	upload store.Upload
}

// PrepareHandover writes the hidden file. Call Commit in the transaction, and then either Place or Discard.
func (b *Bank) PrepareHandover(file File, folder string) (*Handover, error) {
	path := filepath.Join(folder, file.Name)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(fmt.Errorf("%s is in the way; move it, or choose another folder", path), err)
	}
	hidden, err := writeDraft(folder, file.Content)
	return &Handover{Path: path, draft: hidden, keep: keepDir(b.KeepDir)}, err
}

// Commit takes the batch from the gateway. It is then in doubt, until the person says whether the bank has it.
func (h *Handover) Commit(ctx context.Context, tx pgx.Tx, c Case, person string) (err error) {
	h.upload, err = c.handTo(ctx, tx, h.keep, filepath.Base(h.Path), person)
	return err
}

// HandTo is Commit for a person who will download the file. It leaves the note in keep_dir to the gateway.
func (c Case) HandTo(ctx context.Context, tx pgx.Tx, bank *Bank, file File, person string) error {
	_, err := c.handTo(ctx, tx, keepDir(bank.KeepDir), file.Name, person)
	return err
}

func (c Case) handTo(ctx context.Context, tx pgx.Tx, keep keepDir, name, person string) (store.Upload, error) {
	noted, err := keep.countSendings(c.BatchID)
	if err != nil {
		return store.Upload{}, err
	}
	c.State = store.UploadInDoubt
	c.Doubt = takenBy(person)
	c.Path = name
	c.Temporary = ""
	c.Sendings = max(c.Sendings, noted) + 1
	c.ResendIn = ""
	return store.SaveUpload(ctx, tx, c.Upload)
}

func takenBy(person string) string {
	return printable(person + " took its file, to give it to the bank by other means.")
}

// IsInHandsOf is true from when a person takes the batch until anything shows that the bank has it, or it is resent.
func (c Case) IsInHandsOf(person string) bool {
	bankHasIt := c.Confirmed || c.BankAnswered
	return c.State == store.UploadInDoubt && c.Doubt == takenBy(person) && !bankHasIt && !c.Frozen
}

// Place makes the file appear. Unless keep_dir is here and ours, it leaves the note to the gateway.
func (h *Handover) Place() error {
	if h.keep.isOurs() {
		if err := h.keep.noteSending(h.upload); err != nil {
			return errors.Join(err, h.Discard())
		}
	}
	// The folder may be on a disk that has no links. PrepareHandover has seen that the name is free.
	if err := os.Rename(string(h.draft), h.Path); err != nil {
		return errors.Join(err, h.Discard())
	}
	return disk.SyncFolder(filepath.Dir(h.Path))
}

// Discard removes the hidden file.
func (h *Handover) Discard() error { return h.draft.discard() }
