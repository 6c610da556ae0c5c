package api

func (s *server) addOperationsRoutes() {}
