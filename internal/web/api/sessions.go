package api

func (s *server) addSessionRoutes() {}
