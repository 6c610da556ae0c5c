package api

func (s *server) addOrderListRoutes() {}
