package api

func (s *server) addExportRoutes() {}
