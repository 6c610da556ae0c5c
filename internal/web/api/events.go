package api

func (s *server) addEventRoutes() {}
