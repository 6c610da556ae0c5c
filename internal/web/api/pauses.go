package api

func (s *server) addPauseRoutes() {}
