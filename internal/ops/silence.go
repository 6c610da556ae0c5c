package ops

import (
	"context"
	"time"

	"example.com/settlebatch/internal/infra/postgres"
)

// SilenceAfter is how long PostgreSQL has to answer a new connection before it counts as silent.
const SilenceAfter = 2 * time.Second

// PostgresAnswers tells a server that is silent or down from one that is only busy with a slow request. Anyone may ask.
// All who ask at the same time share one connection.
func (s *Service) PostgresAnswers(ctx context.Context) bool {
	answers, _, _ := s.probes.Do("postgres", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), SilenceAfter)
		defer cancel()
		return postgres.Answers(ctx, s.pool), nil
	})
	return answers.(bool)
}
