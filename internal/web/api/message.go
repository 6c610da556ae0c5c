package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/ops"
)

func (s *server) addMessageRoute() {
	r := route{
		id:         "get-batch-message",
		pattern:    "GET /v1/batches/{id}/message",
		summary:    "Fetch the exact bytes of a batch's message, whose hash is the batch's sha256",
		moreErrors: []int{http.StatusGone},
		timeLimit:  readTimeLimit,
		heavy:      true,
	}
	addRoute(s, r, s.getMessage)
	message := &huma.Schema{Type: huma.TypeObject, Description: "A message as docs/wire.md describes it."}
	s.huma.OpenAPI().Paths[r.operation().Path].Get.Responses["200"] = &huma.Response{
		Description: "OK",
		Content:     map[string]*huma.MediaType{jsonType: {Schema: message}},
	}
}

func (s *server) getMessage(ctx context.Context, caller ops.Caller, in *batchPath) (sender, error) {
	message, err := s.ops.BatchMessage(ctx, caller, in.ID)
	return func(answer huma.Context) {
		answer.SetHeader("Content-Type", jsonType)
		answer.SetHeader("Content-Length", strconv.Itoa(len(message)))
		_, _ = answer.BodyWriter().Write(message) // If this fails, the client gets fewer bytes than it was promised.
	}, err
}
