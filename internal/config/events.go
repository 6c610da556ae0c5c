package config

// Events says what the book records for other services to read.
type Events struct {
	// Enabled is kept in the book, so that it holds for every process.
	Enabled bool
}

func defaultEvents() Events { return Events{Enabled: true} }

func (e *Events) settings() setter { return section(fields{"enabled": boolean(&e.Enabled)}) }
