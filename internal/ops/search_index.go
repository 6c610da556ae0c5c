package ops

import (
	"context"

	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/store/search"
)

func (s *Service) runSearchIndex(ctx context.Context) {
	loop.Every(ctx, s.log, "the search index", search.IndexEvery, search.NewIndexer(s.pool).CatchUp)
}
