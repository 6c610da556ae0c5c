package api

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/infra/wholefile"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/export"
)

// An export is written to a temporary file before any of it is sent. So a failure is an ordinary error, a download that
// is cut off falls short of its Content-Length, and a slow client keeps no snapshot of the book open. Sending rows as
// they came would start sooner, but only the last of them shows whether the file adds up to the proof.

const (
	// downloadSlots bounds the temporary files of one route. Package fair lets one key have two.
	downloadSlots = 3
	// downloadPatience is short, since a request waits for its slot while it has a turn at the database.
	downloadPatience = 2 * time.Second
	// sendTimeout is how long a client has to fetch a finished file.
	sendTimeout = 30 * time.Minute
)

var contentTypes = map[export.Format]string{
	export.CSV:  "text/csv; charset=utf-8",
	export.XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

// slowAnswer is embedded in the input of a route that may take longer than the HTTP server's WriteTimeout.
type slowAnswer struct{}

// Resolve is called by huma before the handler. A deadline can't be moved once it has passed.
func (slowAnswer) Resolve(ctx huma.Context) []error {
	_, w := humago.Unwrap(ctx)
	allowTime(w, export.Timeout+time.Minute)
	return nil
}

func allowTime(w http.ResponseWriter, limit time.Duration) {
	// This fails only where there is no deadline to move, or the client has gone.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(limit))
}

// sender is an answer that writes itself. huma calls it after the request has given up its turn at the database.
type sender = func(huma.Context)

// download is a finished file. It has one of its route's slots until send has run.
type download struct {
	format  export.Format
	spool   *wholefile.Spool
	release func()
}

func prepareDownload(
	ctx context.Context, slots *fair.Slots, caller ops.Caller, format export.Format, fill func(io.Writer) error,
) (download, error) {
	patience, cancel := context.WithTimeout(ctx, downloadPatience)
	defer cancel()
	release, err := ops.TakeSlot(patience, slots, fair.Sharer{Key: caller.Name()})
	if err != nil {
		return download{}, err
	}
	spool, err := wholefile.NewSpool(fill)
	if err != nil {
		release()
		return download{}, err
	}
	return download{format: format, spool: spool, release: release}, nil
}

// send takes a name without its ending, and with no text from the request in it.
func (d download) send(ctx huma.Context, name string) {
	defer d.release()
	defer func() { _ = d.spool.Close() }() // It is only read from here on.
	_, w := humago.Unwrap(ctx)
	allowTime(w, sendTimeout)
	w.Header().Set("Content-Type", contentTypes[d.format])
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+"."+string(d.format)+`"`)
	w.Header().Set("Content-Length", strconv.FormatInt(d.spool.Bytes, 10))
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.Copy(w, d.spool) // If this fails, the client gets fewer bytes than it was promised.
}

// documentDownload says in the OpenAPI document that a route's answer is a file, and gives that answer.
func (s *server) documentDownload(path string) *huma.Response {
	answer := &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{}}
	for _, contentType := range contentTypes {
		answer.Content[contentType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	}
	s.huma.OpenAPI().Paths[path].Get.Responses["200"] = answer
	return answer
}
