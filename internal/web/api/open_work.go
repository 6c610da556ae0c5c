package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
)

// addOpenWorkRoutes adds the lists of what has yet to get to a consumer, to a bank or into the book.
func (s *server) addOpenWorkRoutes() {
	addRoute(s, route{
		id:        "list-stuck-batches",
		pattern:   "GET /v1/reconcile",
		summary:   "List the stuck batches and their causes, and send nothing",
		timeLimit: readTimeLimit,
		heavy:     true,
	}, s.listStuckBatches)
	addRoute(s, route{
		id:        "list-dead-letters",
		pattern:   "GET /v1/dead-letters",
		summary:   "List the messages that consumers gave up on, and the payers that a conflict blocks",
		timeLimit: readTimeLimit,
		heavy:     true,
	}, s.listDeadLetters)
	addRoute(s, route{
		id:        "list-uploads",
		pattern:   "GET /v1/gateway/uploads",
		summary:   "List the uploads that are due or in doubt",
		timeLimit: readTimeLimit,
		heavy:     true,
	}, s.listUploads)
	addRoute(s, route{
		id:        "list-unread-files",
		pattern:   "GET /v1/gateway/files",
		summary:   "List the banks' files that wait to be read, or can't be",
		timeLimit: readTimeLimit,
		heavy:     true,
	}, s.listUnreadFiles)
	addRoute(s, route{
		id:        "list-unknown-batches",
		pattern:   "GET /v1/restore",
		summary:   "List the batches that were found on the topic but not in the book, whose payers are frozen",
		timeLimit: readTimeLimit,
		heavy:     true,
	}, s.listUnknownBatches)
}

type stuckQuery struct {
	OlderThan string `query:"older_than" example:"15m" doc:"Count a batch as stuck after this long."`
	Paging
}

func (s *server) listStuckBatches(ctx context.Context, caller ops.Caller, in *stuckQuery) (ops.StuckPage, error) {
	return s.ops.StuckBatches(ctx, caller, in.OlderThan, ops.Paging(in.Paging))
}

type deadLetterQuery struct {
	All bool `query:"all" doc:"Also those that are resolved."`
	Paging
}

func (s *server) listDeadLetters(
	ctx context.Context, caller ops.Caller, in *deadLetterQuery,
) (ops.DeadLetterPage, error) {
	return s.ops.DeadLetterPage(ctx, caller, in.All, ops.Paging(in.Paging))
}

func (s *server) listUploads(ctx context.Context, caller ops.Caller, in *Paging) (ops.UploadPage, error) {
	return s.ops.DueUploads(ctx, caller, ops.Paging(*in))
}

func (s *server) listUnreadFiles(ctx context.Context, caller ops.Caller, in *Paging) (ops.FetchedFilePage, error) {
	return s.ops.UnreadFiles(ctx, caller, ops.Paging(*in))
}

func (s *server) listUnknownBatches(ctx context.Context, caller ops.Caller, in *Paging) (ops.UnknownBatchPage, error) {
	return s.ops.NotedUnknownBatches(ctx, caller, ops.Paging(*in))
}
