package table

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// input is a file that can be read many times.
type input struct {
	name   string
	file   *os.File
	opened fs.FileInfo
}

func openInput(path string) (*input, error) {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	in := &input{name: filepath.Base(path), file: file}
	if err := in.prepare(); err != nil {
		return nil, errors.Join(err, in.file.Close())
	}
	return in, nil
}

func (in *input) prepare() (err error) {
	if in.opened, err = in.file.Stat(); err != nil {
		return err
	}
	if in.opened.Mode()&fs.ModeNamedPipe != 0 {
		if err := in.spool(); err != nil {
			return fmt.Errorf("%s: copy the pipe to a temporary file: %w", in.name, err)
		}
	}
	switch {
	case !in.opened.Mode().IsRegular():
		return fmt.Errorf("%s is not a file or a pipe", in.name)
	case in.opened.Size() == 0:
		return fmt.Errorf("%s is empty", in.name)
	case in.opened.Size() > MaxFileBytes:
		return fmt.Errorf("%s is larger than the limit of %d MiB; split it", in.name, MaxFileBytes>>20)
	}
	return nil
}

// spool replaces a pipe with a copy. The copy loses its name before it is
// written, so that a crash leaves no payments lying in the temporary folder.
func (in *input) spool() (err error) {
	temp, err := os.CreateTemp("", "settlebatch-import-")
	if err != nil {
		return err
	}
	pipe := in.file
	in.file = temp
	defer func() { err = errors.Join(err, pipe.Close()) }()
	if err := os.Remove(temp.Name()); err != nil {
		return err
	}
	if _, err := io.Copy(temp, io.LimitReader(pipe, MaxFileBytes+1)); err != nil {
		return err
	}
	in.opened, err = temp.Stat()
	return err
}

func (in *input) reader() io.Reader { return io.NewSectionReader(in.file, 0, in.opened.Size()) }

// checkUnchanged keeps what one pass proved from being applied to other bytes.
func (in *input) checkUnchanged() error {
	now, err := in.file.Stat()
	if err != nil {
		return err
	}
	if now.Size() != in.opened.Size() || !now.ModTime().Equal(in.opened.ModTime()) {
		return fmt.Errorf("%s changed while it was being read; try again once it is complete", in.name)
	}
	return nil
}
