package events

import (
	"errors"
	"fmt"
)

// ErrNotACursor is the error for a text that is no event's id.
var ErrNotACursor = errors.New("is not an event's id, such as ev-1798717386123-000000000042")

// PrunedError says that events after a cursor have been pruned, so reading on would leave a gap.
type PrunedError struct {
	Cursor Cursor
	// Resume is the last event that was pruned. All after it are kept.
	Resume Cursor
}

func (e *PrunedError) Error() string {
	return fmt.Sprintf("the events through %s have been pruned; read the orders that you lack, and go on after that id",
		e.Resume)
}

// RestoredError says that the book never gave out a cursor, or has forgotten that it did: it was restored from a
// backup, or failed over to a standby that was behind.
type RestoredError struct {
	Cursor Cursor
	// Resume is the last event that the book and the reader have in common.
	Resume Cursor
}

func (e *RestoredError) Error() string {
	return fmt.Sprintf("this book doesn't have event %s, so it has been restored or is another book; "+
		"forget what the events after %s told you, and go on after that id", e.Cursor, e.Resume)
}
