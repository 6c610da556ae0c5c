package config

// Webhooks says how events are sent to endpoints.
type Webhooks struct{}

func defaultWebhooks() Webhooks { return Webhooks{} }

func (w *Webhooks) settings() setter { return section(fields{}) }
