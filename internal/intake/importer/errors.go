package importer

import "fmt"

// FileError is a fault in the file itself, which another try would meet again.
type FileError struct{ error }

func (e FileError) Unwrap() error { return e.error }

func badFile(format string, args ...any) error { return FileError{fmt.Errorf(format, args...)} }

// ConflictError means that the file gives an id, or a prefix of ids, that stands for something else already.
type ConflictError struct{ error }

func (e ConflictError) Unwrap() error { return e.error }

func conflict(format string, args ...any) error { return ConflictError{fmt.Errorf(format, args...)} }
