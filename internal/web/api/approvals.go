package api

func (s *server) addApprovalRoutes() {}
