package config

import (
	"time"

	"example.com/settlebatch/internal/notify/endpoints"
)

// Webhooks says how events are sent to endpoints. The alert webhook has no settings here.
type Webhooks struct{ endpoints.Settings }

func defaultWebhooks() Webhooks { return Webhooks{endpoints.DefaultSettings()} }

func (w *Webhooks) settings() setter {
	return section(fields{
		"timeout":      timeSpan(&w.Timeout, 100*time.Millisecond, time.Minute),
		"max_attempts": integer(&w.MaxAttempts, 1, 100_000),
		"backoff":      timeSpan(&w.Backoff, time.Millisecond, time.Hour),
		"max_backoff":  timeSpan(&w.MaxBackoff, time.Millisecond, day),
		"allow_http":   boolean(&w.AllowHTTP),
		"ca_file":      text(&w.CAFile),
	})
}
