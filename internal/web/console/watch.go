package console

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// slowAfter is when a request starts to wonder whether PostgreSQL is there, and how often it asks again. With
// ops.SilenceAfter, it comes to less than three seconds.
const slowAfter = 700 * time.Millisecond

var errPostgresSilent = errors.New("PostgreSQL gives no answer")

// watchPostgres answers in the handler's place if PostgreSQL falls silent, and calls giveUp. The handler can't be left
// to answer, since it may go on waiting to learn whether its transaction committed. Call stop when it has returned.
func (v visit) watchPostgres(w *contestedWriter, giveUp context.CancelCauseFunc) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(v.Context()))
	// The handler changes its request as it reads the form.
	v.Request = v.Clone(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(slowAfter):
			}
			if !v.ops.PostgresAnswers(ctx) {
				w.answerInstead(v.record(func(v visit) error { return v.postgresMessage() }))
				giveUp(errPostgresSilent)
				return
			}
		}
	}()
	return func() {
		cancel()
		w.takeForHandler()
	}
}

// contestedWriter lets either the handler or the watch answer, whichever is first.
type contestedWriter struct {
	w http.ResponseWriter
	// header is the handler's.
	header http.Header
	first  sync.Once
	// isHandlers may be read once first is done.
	isHandlers bool
}

func newContestedWriter(w http.ResponseWriter) *contestedWriter {
	return &contestedWriter{w: w, header: w.Header().Clone()}
}

func (c *contestedWriter) takeForHandler() bool {
	c.first.Do(func() {
		c.isHandlers = true
		maps.Copy(c.w.Header(), c.header)
	})
	return c.isHandlers
}

// answerInstead sends a whole answer at once, so that the browser needn't wait for the handler to return.
func (c *contestedWriter) answerInstead(a *answer) {
	c.first.Do(func() {
		a.Headers.Set("Content-Length", strconv.Itoa(len(a.Body)))
		a.Headers.Set("Connection", "close") // The next request would wait behind the handler.
		a.sendTo(c.w)
		_ = http.NewResponseController(c.w).Flush() // Only a browser that has gone can fail this.
	})
}

func (c *contestedWriter) Header() http.Header { return c.header }

func (c *contestedWriter) WriteHeader(status int) {
	if c.takeForHandler() {
		c.w.WriteHeader(status)
	}
}

func (c *contestedWriter) Write(body []byte) (int, error) {
	if !c.takeForHandler() {
		return 0, errPostgresSilent
	}
	return c.w.Write(body)
}

// Unwrap lets http.ResponseController move the connection's deadlines.
func (c *contestedWriter) Unwrap() http.ResponseWriter { return c.w }
