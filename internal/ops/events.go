package ops

import "context"

func (s *Service) runEventUpkeep(context.Context) {}
