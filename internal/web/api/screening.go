package api

func (s *server) addScreeningRoutes() {}
