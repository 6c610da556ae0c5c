package api

func (s *server) addOrderSetRoutes() {}
