package ops

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/store"
)

// RetryFetchedFile has the gateway try an unreadable or dismissed file again. It returns the file's name.
func (s *Service) RetryFetchedFile(ctx context.Context, caller Caller, id int64) (name string, err error) {
	return s.retryFetchedFile(ctx, caller, seenFile{id: id})
}

// seenFile is a fetched file. Its version is empty, or as the caller saw it.
type seenFile struct {
	id      int64
	version string
}

// FetchedFileAnswer is what a person wants done with a file that the gateway could not read.
type FetchedFileAnswer struct {
	ID int64
	// Version is the file's, as they saw it.
	Version string
	// Dismiss needs a Reason. Without it, the file is tried again.
	Dismiss bool
	Reason  string
}

// AnswerFetchedFile is RetryFetchedFile or DismissFetchedFile, and is refused if the file has changed.
func (s *Service) AnswerFetchedFile(ctx context.Context, caller Caller, a FetchedFileAnswer) (name string, err error) {
	if a.Dismiss {
		return s.dismissFetchedFile(ctx, caller, seenFile{id: a.ID, version: a.Version}, a.Reason)
	}
	return s.retryFetchedFile(ctx, caller, seenFile{id: a.ID, version: a.Version})
}

func (s *Service) retryFetchedFile(ctx context.Context, caller Caller, seen seenFile) (name string, err error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return "", err
	}
	err = s.commit(ctx, caller, "", func(tx pgx.Tx, record *record) error {
		file, err := lockUnreadFile(ctx, tx, seen)
		if err != nil {
			return err
		}
		name = file.Name
		record.audit("gateway.retry", "file:"+file.Name, detail{"bank": file.Bank, "kept_as": file.KeptAs})
		if file.KeptAs == "" {
			return store.ForgetGatewayFile(ctx, tx, file.ID)
		}
		return store.SetFileState(ctx, tx, file.ID, store.FileFetched)
	})
	return name, err
}

// DismissFetchedFile declares that an unreadable file need not be read, and returns its name. It may need approval,
// since such a file could show that an order was paid.
func (s *Service) DismissFetchedFile(
	ctx context.Context, caller Caller, id int64, reason string,
) (name string, err error) {
	return s.dismissFetchedFile(ctx, caller, seenFile{id: id}, reason)
}

func (s *Service) dismissFetchedFile(
	ctx context.Context, caller Caller, seen seenFile, reason string,
) (name string, err error) {
	id := seen.id
	caller, err = s.identify(ctx, caller)
	if err != nil {
		return "", err
	}
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return "", err
	}
	reason, err = CheckReason(reason)
	if err != nil {
		return "", err
	}
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
		file, err := lockUnreadFile(ctx, tx, seen)
		name = file.Name
		if err != nil || file.State == store.FileDismissed {
			return err
		}
		const action = "gateway.dismiss"
		err = record.ask(ctx, approval.Request{
			Action:  action,
			Subject: "file:" + file.Name,
			Terms:   fmt.Sprintf("file %d of %s, %s", id, file.Bank, file.ListedAs),
			Facts:   fetchedFileFacts(file),
			Summary: fmt.Sprintf("Dismiss file %d of bank %s, %s, which could not be read", id, file.Bank, file.Name),
			Input:   id,
		})
		if err != nil {
			return err
		}
		record.audit(action, "file:"+file.Name, detail{"bank": file.Bank, "kept_as": file.KeptAs, "error": file.Error})
		return store.SetFileState(ctx, tx, id, store.FileDismissed)
	})
	return name, err
}

// lockUnreadFile refuses a file that the gateway has read, or has yet to try.
func lockUnreadFile(ctx context.Context, tx pgx.Tx, seen seenFile) (store.GatewayFile, error) {
	id := seen.id
	file, err := store.LockGatewayFile(ctx, tx, id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return file, fmt.Errorf("file %d: %w; `settlebatch gateway list` shows the numbers", id, err)
	case err == nil && seen.version != "" && seen.version != FetchedFileVersion(file):
		return file, refused("file %d %w; look at it again", id, bank.ErrStale)
	case file.State == store.FileRead:
		return file, refused("file %d has been read", id)
	case file.State == store.FileFetched:
		return file, refused("file %d is waiting for the gateway to read it", id)
	default:
		return file, err
	}
}

// FetchedFileVersion changes when a file does, when it is tried again or dismissed, and when it fails in another way.
func FetchedFileVersion(file store.GatewayFile) string {
	digest := sha256.Sum256([]byte(fetchedFileFacts(file) + ", " + file.Error))
	return fmt.Sprintf("%x", digest[:6])
}
