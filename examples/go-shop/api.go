package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

const maxAnswerBytes = 64 << 20

// errNeedsPerson marks what no retry will mend.
var errNeedsPerson = errors.New("this needs a person")

type api struct{ url, key string }

// problem is how settlebatch writes an error.
type problem struct {
	Code      string `json:"code"`
	Detail    string `json:"detail"`
	RequestID string `json:"request_id"`
}

// call sends a request, whose body may be nil, and decodes the answer.
func (a api) call(ctx context.Context, method, path string, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, a.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+a.key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))

	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return decoder.Decode(answer)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return errors.New(response.Status)
	}
	var p problem
	if err := decoder.Decode(&p); err != nil {
		return fmt.Errorf("%w: %s, with an answer that can't be read: %w", errNeedsPerson, response.Status, err)
	}
	return fmt.Errorf("%w: %s: %s (request %s)", errNeedsPerson, p.Code, p.Detail, p.RequestID)
}
