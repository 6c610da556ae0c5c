package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/ops"
)

// A large bulk needs a slot, which bounds the memory that bulks take up between them. It asks for one only once its
// start has arrived, so an upload that stalls there has none, and neither has a bulk that is no larger than that.
const (
	// bulkSlots lets one payer have eight. Package fair keeps the other two for other payers and keys.
	bulkSlots = 10
	// bulkPatience is how long a bulk waits for its slot.
	bulkPatience = 30 * time.Second
	// While others wait for a slot, an upload that has one must send minProgressBytes in each progressInterval.
	minProgressBytes = 64 << 10
	progressInterval = 2 * time.Second
)

// firstPayer only chooses a bulk's queue, so it does no harm if it misses a payer that is spelled with escapes.
var firstPayer = regexp.MustCompile(`"payer"\s*:\s*"([A-Za-z0-9_-]{1,20})"`)

// upload is a bulk's body. Call Close when its orders are no longer needed.
type upload struct {
	io.Reader
	// release is nil if it has no slot.
	release func()
}

func (u upload) Close() {
	if u.release != nil {
		u.release()
	}
}

// admitUpload reads the start of a bulk and, if there is more, waits for a slot.
func (s *server) admitUpload(w http.ResponseWriter, r *http.Request) (upload, *problem) {
	if r.ContentLength > s.MaxBodyBytes {
		return upload{}, tooLarge(s.MaxBodyBytes)
	}
	body := http.MaxBytesReader(w, r.Body, s.MaxBodyBytes)
	start, err := io.ReadAll(io.LimitReader(body, maxSmallBodyBytes))
	if err != nil {
		return upload{}, bodyProblem(err)
	}
	if len(start) < maxSmallBodyBytes {
		return upload{Reader: bytes.NewReader(start)}, nil
	}

	sharer := fair.Sharer{Key: callerOf(r.Context()).Name()}
	if match := firstPayer.FindSubmatch(start); match != nil {
		sharer.Payer = strings.ToUpper(string(match[1]))
	}
	ctx, cancel := context.WithTimeout(r.Context(), bulkPatience)
	defer cancel()
	release, err := ops.TakeSlot(ctx, s.bulkSlots, sharer)
	if err != nil {
		// Otherwise the HTTP server would wait for the rest of the body before it sent the answer.
		w.Header().Set("Connection", "close")
		return upload{}, problemFor(err)
	}
	rest := &pacedBody{body: body, slots: s.bulkSlots, controller: http.NewResponseController(w)}
	return upload{Reader: io.MultiReader(bytes.NewReader(start), rest), release: release}, nil
}

var errTooSlow = errors.New("the body came too slowly")

// pacedBody fails with errTooSlow if its sender falls behind while others wait for a slot. Only the time spent
// waiting for the sender counts. While nobody waits, the HTTP server's ReadTimeout is the only bound.
type pacedBody struct {
	body       io.Reader
	slots      *fair.Slots
	controller *http.ResponseController
	// bytes and waited are what has been read, and how long that took, since the sender last made its progress.
	bytes  int
	waited time.Duration
}

func (p *pacedBody) Read(into []byte) (int, error) {
	cutOff := false
	stop := whenWanted(p.slots, progressInterval-p.waited, func() {
		// A connection that takes no deadline can't be cut off, and is left to the server's own.
		cutOff = p.controller.SetReadDeadline(time.Now()) == nil
	})
	began := time.Now()
	n, err := p.body.Read(into)
	stop()

	p.bytes += n
	p.waited += time.Since(began)
	if p.bytes >= minProgressBytes {
		p.bytes, p.waited = 0, 0
	}
	if cutOff {
		return n, errTooSlow
	}
	return n, err
}

// whenWanted calls act once, after the delay, as soon as somebody waits for a slot. Once stop has returned, act is not
// running and will not run.
func whenWanted(slots *fair.Slots, delay time.Duration, act func()) (stop func()) {
	const lookEvery = 100 * time.Millisecond
	stopped, ended := make(chan struct{}), make(chan struct{})
	timer := time.AfterFunc(delay, func() {
		defer close(ended)
		for slots.Waiting() == 0 {
			select {
			case <-stopped:
				return
			case <-time.After(lookEvery):
			}
		}
		act()
	})
	return func() {
		if !timer.Stop() {
			close(stopped)
			<-ended
		}
	}
}
