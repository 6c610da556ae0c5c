package ops

import "context"

func (s *Service) runEndpoints(context.Context) {}
