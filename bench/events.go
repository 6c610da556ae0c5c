package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"
)

// withoutEvents is a book that never recorded any. A trial's settings file says nothing of them, so they stay off.
func withoutEvents(from seed) seed {
	fill := func(ctx context.Context, s *site) error {
		if err := s.configure(distantCutoff(), "events: {enabled: false}"); err != nil {
			return err
		}
		if err := s.command(ctx, new(any), "migrate"); err != nil {
			return err
		}
		return from.fill(ctx, s)
	}
	return seed{name: from.name + ", with no events", fill: fill}
}

// eventsOff runs a trial on such a book, and checks that it recorded none.
func eventsOff(name string, run measure, from seed) trial {
	checked := func(ctx context.Context, s *site) (figures, error) {
		measured, err := run(ctx, s)
		return measured, errors.Join(err,
			s.expectRows(ctx, "settlement.event_queue where type <> 'recording.stopped'", 0),
			s.expectRows(ctx, "settlement.event_log where type <> 'recording.stopped'", 0))
	}
	return trial{name: name + "/no-events", run: checked, from: withoutEvents(from)}
}

// readEvents pages by HTTP through the events of n orders that were sent in bulks.
func readEvents(n int) measure {
	return func(ctx context.Context, s *site) (figures, error) {
		srv, err := s.serve(ctx, distantCutoff(), "")
		if err != nil {
			return nil, err
		}
		count := 0
		start := time.Now()
		for after := "0"; count < n; {
			page, err := srv.eventsAfter(ctx, after)
			if err != nil {
				return nil, err
			}
			// Decoding the page would take longer than the server took to write it.
			found := bytes.Count(page, []byte(`"type":"order.received"`))
			end := nextCursor.FindSubmatch(page[max(len(page)-100, 0):])
			if found == 0 || end == nil {
				return nil, fmt.Errorf("after %d of %d events the answer is %.300s", count, n, page)
			}
			count += found
			after = string(end[1])
		}
		return rate(count, start), nil
	}
}

var nextCursor = regexp.MustCompile(`"next":"([^"]+)"`)

func (srv *server) eventsAfter(ctx context.Context, after string) ([]byte, error) {
	address := "http://" + srv.addr + "/v1/events?limit=10000&after=" + after
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+srv.apiKey)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	page, err := io.ReadAll(answer.Body)
	return page, errors.Join(err, answer.Body.Close())
}
