package api

func (s *server) addNextRoutes() {}
