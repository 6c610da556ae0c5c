package config

// Events says what the book records for other services to read.
type Events struct{}

func defaultEvents() Events { return Events{} }

func (e *Events) settings() setter { return section(fields{}) }
