package api

func (s *server) addAuditRoutes() {}
