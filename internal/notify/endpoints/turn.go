package endpoints

import (
	"context"
	"errors"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/store"
)

// A turn saves its progress, and so renews its lease, every saveEvery, even in the middle of a call. If it has not
// managed to for dropCallAfter, it drops the call. So it has stopped sending before another can take the lease.
//
// An advisory lock would be freed sooner after a crash, but would take a connection for each endpoint that is slow.
const (
	saveEvery     = time.Second
	dropCallAfter = 9 * time.Second
	leaseLength   = 10 * time.Second
)

// pageSize is how many events a turn reads at once.
const pageSize = 200

var (
	// errTurnEnded says that a turn may send no more, and has nothing left to save.
	errTurnEnded = errors.New("the turn has ended")
	// errCallDropped is no failure of the endpoint's.
	errCallDropped = errors.New("a call was dropped, as serve is stopping or could not renew its lease in time")
)

// turn sends one endpoint's events, until there are no more, an attempt fails or a person changes the endpoint.
type turn struct {
	*Sender
	// endpoint is as it was when the turn began.
	endpoint Endpoint
	filter   events.Filter
	signers  []*standardwebhooks.Webhook

	// position is ahead of the saved one by what has been delivered since.
	position events.Cursor
	unsaved  progress
	// savedAt is no later than the last renewal of the lease. It is zero before the turn has read its secrets.
	savedAt time.Time
}

func (s *Sender) takeTurn(ctx context.Context, endpoint Endpoint) {
	t := turn{Sender: s, endpoint: endpoint, position: endpoint.Position}
	err := t.sendAll(ctx)
	if errors.Is(err, errTurnEnded) {
		return
	}
	if ctx.Err() != nil {
		err = nil // We are stopping.
	}
	// After an error the lease is left to run out, which keeps a fault from being tried five times a second.
	t.unsaved.endsTurn = err == nil
	if saveErr := t.save(ctx); !errors.Is(saveErr, errTurnEnded) {
		err = errors.Join(err, saveErr)
	}
	if err != nil {
		s.log.Error("sending events by webhook failed and will try again", "endpoint", endpoint.Name, "error", err)
	}
}

func (t *turn) sendAll(ctx context.Context) (err error) {
	if t.filter, err = t.endpoint.Filter(); err != nil {
		return err
	}
	for _, id := range t.endpoint.Resend {
		if err := t.resend(ctx, id); err != nil || t.unsaved.stopped() {
			return err
		}
	}
	for more := true; more && !t.unsaved.stopped(); {
		if more, err = t.sendPage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// resend sends one event out of its order.
func (t *turn) resend(ctx context.Context, id events.Cursor) error {
	var event events.Event
	err := t.withConnection(ctx, func() (err error) {
		event, err = events.Get(ctx, t.pool, id, t.filter)
		return err
	})
	if _, isGap := GapIn(err); isGap || errors.Is(err, store.ErrNotFound) {
		t.unsaved.dropped = append(t.unsaved.dropped, id)
		return nil
	}
	if err != nil {
		return err
	}
	if err := t.send(ctx, event); err != nil || t.unsaved.stopped() {
		return err
	}
	t.unsaved.resent = append(t.unsaved.resent, id)
	return nil
}

func (t *turn) sendPage(ctx context.Context) (more bool, err error) {
	var page events.Page
	err = t.withConnection(ctx, func() (err error) {
		page, err = events.Read(ctx, t.pool, t.position, t.filter, pageSize)
		return err
	})
	if _, isGap := GapIn(err); isGap {
		t.unsaved.metGap = true
		return false, nil
	}
	if err != nil {
		return false, err
	}
	for _, event := range page.Events {
		if err := t.send(ctx, event); err != nil || t.unsaved.stopped() {
			return false, err
		}
		t.position = event.ID
	}
	t.position = page.Next
	if !page.More {
		return false, nil
	}
	// Pages with nothing for this endpoint must not let the lease run out.
	return true, t.saveIfDue(ctx)
}

// send makes one attempt, and notes its outcome in t.unsaved. It has no connection to the database while it waits.
func (t *turn) send(ctx context.Context, event events.Event) error {
	if err := t.saveIfDue(ctx); err != nil {
		return err
	}
	call, dropCall := context.WithCancel(ctx)
	defer dropCall()
	request, err := signedRequest(call, t.endpoint.URL, event, t.signers)
	if err != nil {
		return err
	}
	leaseEnding := time.AfterFunc(dropCallAfter-time.Since(t.savedAt), dropCall)
	defer leaseEnding.Stop()
	ended := make(chan outcome, 1)
	go func() { ended <- t.client.post(request, event.ID) }()
	for {
		select {
		case result := <-ended:
			if result.failure != "" && call.Err() != nil {
				return errCallDropped
			}
			t.unsaved.note(result)
			return nil
		case <-time.After(saveEvery - time.Since(t.savedAt)):
			if err := t.save(ctx); err != nil {
				return err
			}
			leaseEnding.Reset(dropCallAfter - time.Since(t.savedAt))
		}
	}
}

func (t *turn) saveIfDue(ctx context.Context) error {
	if time.Since(t.savedAt) < saveEvery {
		return ctx.Err()
	}
	return t.save(ctx)
}

// GapIn reports whether an error of reading events says that those after the cursor are not all in the book. resume
// is then the cursor from which reading can go on.
func GapIn(err error) (resume events.Cursor, isGap bool) {
	if pruned, ok := errors.AsType[*events.PrunedError](err); ok {
		return pruned.Resume, true
	}
	if restored, ok := errors.AsType[*events.RestoredError](err); ok {
		return restored.Resume, true
	}
	return events.Cursor{}, false
}
