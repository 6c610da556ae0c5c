package console

import "strings"

// textPart is a piece of a message: plain text, or a command to type.
type textPart struct {
	Text      string
	IsCommand bool
}

// splitCommands splits a message at its backquotes, which enclose commands.
func splitCommands(text string) []textPart {
	var parts []textPart
	for i, piece := range strings.Split(text, "`") {
		parts = append(parts, textPart{Text: piece, IsCommand: i%2 == 1})
	}
	return parts
}
