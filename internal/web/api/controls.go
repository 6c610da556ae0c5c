package api

func (s *server) addControlRoutes() {}
