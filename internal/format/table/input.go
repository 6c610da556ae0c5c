package table

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/settlebatch/internal/format/allowance"
	"example.com/settlebatch/internal/format/xmlread"
)

// MaxXMLBytes limits an XML file, whose values are kept in memory.
const MaxXMLBytes = 256 << 20

// Input is a file that can be read many times.
type Input struct {
	// Name is the file's name, for messages.
	Name string

	dialect dialect
	sheet   string
	// data is nil for a file in an archive that is unpacked anew for each pass, by unpack.
	data      io.ReaderAt
	unpack    func() io.Reader
	size      int64
	allowance *allowance.Allowance
	// workbookErr is why the file can't be read as a workbook. It saves a second search for a header from finding out.
	workbookErr error
	// file and opened are nil for bytes in memory.
	file   *os.File
	opened fs.FileInfo
}

// OpenInput opens a file or a pipe.
func OpenInput(path string, options Options) (*Input, error) {
	in, err := InputOf(filepath.Base(path), nil, options)
	if err != nil {
		return nil, err
	}
	in.file, err = os.Open(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	if err := in.prepare(); err != nil {
		return nil, errors.Join(err, in.file.Close())
	}
	in.data = in.file
	in.size = in.opened.Size()
	in.allowance = allowance.For(in.size)
	return in, nil
}

// InputOf is a file that is in memory.
func InputOf(name string, data []byte, options Options) (*Input, error) {
	dialect, err := parseDialect(options)
	if err != nil {
		return nil, err
	}
	return &Input{
		Name:    strings.ToValidUTF8(name, "?"),
		dialect: dialect,
		sheet:   strings.TrimSpace(options.Sheet),
		data:    bytes.NewReader(data),
		size:    int64(len(data)),

		allowance: allowance.For(int64(len(data))),
	}, nil
}

// Size is the number of the file's bytes.
func (in *Input) Size() int64 { return in.size }

// SHA256 is the hash of the file's bytes, in hex.
func (in *Input) SHA256() (string, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, in.reader()); err != nil {
		return "", fmt.Errorf("read %s: %w", in.Name, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), in.checkUnchanged()
}

// Allowance is what reading the file may still use.
func (in *Input) Allowance() *allowance.Allowance { return in.allowance }

// ShareAllowance makes the file one of several that are read together.
func (in *Input) ShareAllowance(shared *allowance.Allowance) { in.allowance = shared }

// WithDefaultEncoding gives the same file in an encoding, unless it was opened with one.
func (in *Input) WithDefaultEncoding(name string) (*Input, error) {
	if in.dialect.encodingName != "" {
		return in, nil
	}
	named, err := parseDialect(Options{Encoding: name})
	if err != nil {
		return nil, err
	}
	other := *in
	other.dialect.encoding = named.encoding
	other.dialect.encodingName = name
	return &other, nil
}

// Close releases the file.
func (in *Input) Close() error {
	if in.file == nil {
		return nil
	}
	return in.file.Close()
}

// Head is the start of the file, as text. We tell the format from it, because an extension is often wrong.
func (in *Input) Head() (string, error) { return in.Start(512) }

// xmlStart matches a declaration, a comment, or a first element. An element that isn't a Document must have an
// attribute or a child, since a table's first cell may be a word in angle brackets.
var xmlStart = regexp.MustCompile(`^\s*<(\?xml|!--|!DOCTYPE|(\w+:)?Document\b|` +
	`[\w:.-]+(\s+xmlns|\s+[\w:.-]+\s*=\s*["']|\s*>\s*<[\w!]))`)

// XML gives a decoder if the file is XML, and nil if not.
func (in *Input) XML() (*xmlread.Decoder, error) {
	head, err := in.Head()
	if err != nil {
		return nil, err
	}
	if !xmlStart.MatchString(head) {
		return nil, nil
	}
	if in.size > MaxXMLBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for XML; split it", in.Name, MaxXMLBytes>>20)
	}
	alreadyDecoded := in.dialect.encodingName != ""
	decoder := xmlread.NewWithin(in.dialect.text(in.reader()), alreadyDecoded, in.allowance)
	return &decoder, nil
}

// prepare makes sure that the file can be read many times, and is within the limit.
func (in *Input) prepare() (err error) {
	in.opened, err = in.file.Stat()
	if err != nil {
		return err
	}
	if in.opened.Mode()&fs.ModeNamedPipe != 0 {
		if err := in.spool(); err != nil {
			return fmt.Errorf("%s: copy the pipe to a temporary file: %w", in.Name, err)
		}
	}
	switch {
	case !in.opened.Mode().IsRegular():
		return fmt.Errorf("%s is not a file or a pipe", in.Name)
	case in.opened.Size() == 0:
		return fmt.Errorf("%s is empty", in.Name)
	case in.opened.Size() > MaxFileBytes:
		return fmt.Errorf("%s is larger than the limit of %d MiB; split it", in.Name, MaxFileBytes>>20)
	}
	return nil
}

// spool replaces a pipe with a copy. The copy loses its name before it is
// written, so that a crash leaves no payments lying in the temporary folder.
func (in *Input) spool() (err error) {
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

func (in *Input) reader() io.Reader {
	if in.data == nil {
		return in.unpack()
	}
	return io.NewSectionReader(in.data, 0, in.size)
}

// checkUnchanged fails if the file has changed since it was opened, because what an earlier pass found out about
// it may then be wrong.
func (in *Input) checkUnchanged() error {
	if in.file == nil {
		return nil
	}
	now, err := in.file.Stat()
	if err != nil {
		return err
	}
	if now.Size() != in.opened.Size() || !now.ModTime().Equal(in.opened.ModTime()) {
		return fmt.Errorf("%s changed while it was being read; try again once it is complete", in.Name)
	}
	return nil
}
