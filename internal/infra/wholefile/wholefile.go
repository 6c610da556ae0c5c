// Package wholefile lets nobody see a file until all of it has been written.
package wholefile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Write gives path what fill writes, readable only by its owner. If anything fails, path stays as it was.
func Write(path string, fill func(io.Writer) error) error {
	// A rename would put a plain file in the place of a link, a pipe or a device such as /dev/stdout.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return writeThrough(path, fill)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".settlebatch-unfinished-")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	err = errors.Join(fill(draft), draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

// writeThrough opens path only once all of its content is at hand.
func writeThrough(path string, fill func(io.Writer) error) (err error) {
	spool, err := NewSpool(fill)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, spool.Close()) }()
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, spool)
	return errors.Join(err, target.Close())
}

// Send copies to w what fill writes, or nothing at all if fill fails.
func Send(w io.Writer, fill func(io.Writer) error) error {
	spool, err := NewSpool(fill)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, spool)
	return errors.Join(err, spool.Close())
}

// Spool is finished content, in a temporary file. The file has no name, so not even a crash leaves it behind.
type Spool struct {
	io.ReadCloser
	Bytes int64
}

// NewSpool keeps what fill writes, ready to be read.
func NewSpool(fill func(io.Writer) error) (_ *Spool, err error) {
	file, err := os.CreateTemp("", "settlebatch-")
	if err != nil {
		return nil, fmt.Errorf("this needs a folder for temporary files; set TMPDIR to one: %w", err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, file.Close())
		}
	}()
	if err := os.Remove(file.Name()); err != nil {
		return nil, err
	}
	if err := fill(file); err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return &Spool{ReadCloser: file, Bytes: size}, nil
}
