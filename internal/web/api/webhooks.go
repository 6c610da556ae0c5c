package api

func (s *server) addWebhookRoutes() {}
