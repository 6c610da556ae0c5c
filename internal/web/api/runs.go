package api

func (s *server) addRunRoutes() {}
