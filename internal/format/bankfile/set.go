package bankfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/table"
)

// The limits on a ZIP archive or a folder, with all that is in it.
const (
	MaxMembers = 1000
	// MaxSetBytes counts each file, and also what an archive or a workbook unpacks to.
	MaxSetBytes = 512 << 20
	// MaxArchiveDepth allows an archive in an archive.
	MaxArchiveDepth = 2
	MaxFolderDepth  = 8

	maxNameLength = 255
)

// Read reads a file, or every file of a ZIP archive in the order of their names.
func Read(kind Kind, in *table.Input, o Options) ([]File, error) {
	if _, err := kind.schema().readMap(o.Map); err != nil {
		return nil, err
	}
	archive, err := in.Archive()
	if err != nil {
		return nil, err
	}
	if archive == nil || table.IsDocument(archive) {
		return readAlone(kind, in, o)
	}
	s := fileSet{name: in.Name, kind: kind, options: o}
	if err := s.readArchive(in, archive, 1); err != nil {
		return nil, err
	}
	return s.result()
}

// fileSet collects the files of a ZIP archive or a folder. Each listing is counted against the limits before any of
// its files is read.
type fileSet struct {
	name    string
	kind    Kind
	options Options

	members int
	bytes   uint64
	files   []File
}

func (s *fileSet) result() ([]File, error) {
	if len(s.files) == 0 {
		return nil, fmt.Errorf("%s has no file in it", s.name)
	}
	return s.files, nil
}

func (s *fileSet) countMember(bytes uint64) error {
	s.members++
	if s.members > MaxMembers {
		return fmt.Errorf("%s has more than the limit of %d files; split it", s.name, MaxMembers)
	}
	return s.countBytes(bytes)
}

func (s *fileSet) countBytes(bytes uint64) error {
	// The min keeps a huge size from overflowing the sum.
	s.bytes += min(bytes, MaxSetBytes+1)
	if s.bytes > MaxSetBytes {
		return fmt.Errorf("%s has more than the limit of %d MiB, when unpacked; split it", s.name, MaxSetBytes>>20)
	}
	return nil
}

// read adds a member, which is inside so many archives.
func (s *fileSet) read(in *table.Input, depth int) error {
	archive, err := in.Archive()
	if err != nil {
		return s.refuse(err)
	}
	if archive != nil && !table.IsDocument(archive) {
		return s.readArchive(in, archive, depth+1)
	}
	if archive != nil {
		for _, part := range archive.File {
			if err := s.countBytes(part.UncompressedSize64); err != nil {
				return err
			}
		}
	}
	files, err := readMember(s.kind, in, s.options)
	if err != nil {
		return s.refuse(err)
	}
	s.files = append(s.files, files...)
	return nil
}

// refuse takes the error of one member.
func (s *fileSet) refuse(err error) error {
	return fmt.Errorf("%w. Nothing of %s was stored: mend that file or take it out", err, s.name)
}

func (s *fileSet) readArchive(in *table.Input, archive *zip.Reader, depth int) error {
	if depth > MaxArchiveDepth {
		return fmt.Errorf("%s: ZIP archives are nested deeper than the limit of %d; unpack them",
			in.Name, MaxArchiveDepth)
	}
	var members []*zip.File
	for _, member := range archive.File {
		steps := strings.FieldsFunc(member.Name, func(r rune) bool { return r == '/' || r == '\\' })
		if member.FileInfo().IsDir() || slices.ContainsFunc(steps, isClutter) {
			continue
		}
		// The size can be trusted, because the archive's reader fails a file that is longer than it claims.
		if err := s.countMember(member.UncompressedSize64); err != nil {
			return err
		}
		members = append(members, member)
	}
	slices.SortStableFunc(members, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, member := range members {
		name := printable(in.Name + "/" + member.Name)
		content, err := unpack(member)
		if err != nil {
			return s.refuse(fmt.Errorf("%s: %w", name, err))
		}
		if err := s.read(in.Member(name, content), depth); err != nil {
			return err
		}
	}
	return nil
}

func unpack(member *zip.File) ([]byte, error) {
	const encrypted = 0x1
	if member.Flags&encrypted != 0 {
		return nil, errors.New("it has a password; unpack the archive, and read the folder")
	}
	packed, err := member.Open()
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(packed)
	return content, errors.Join(err, packed.Close())
}

// isClutter is true of hidden files, and of what macOS, Windows and an open workbook leave in a folder.
func isClutter(name string) bool {
	hidden := strings.HasPrefix(name, ".") && name != "." && name != ".."
	leftBehind := slices.Contains([]string{"__macosx", "thumbs.db", "desktop.ini"}, strings.ToLower(name))
	return hidden || leftBehind || strings.HasPrefix(name, "~$")
}

// printable makes a name fit to be stored and shown. Of a long one it keeps the end, which says most.
func printable(name string) string {
	letters := []rune(strings.ToValidUTF8(name, "?"))
	for i, r := range letters {
		if r < ' ' {
			letters[i] = '?'
		}
	}
	if len(letters) > maxNameLength {
		return "…" + string(letters[len(letters)-maxNameLength+1:])
	}
	return string(letters)
}
