package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// emptyZipStart is how a ZIP archive with no files begins.
const emptyZipStart = "PK\x05\x06"

// Archive opens a ZIP archive, and gives nil for any other file. A workbook is one too; see IsDocument.
func (in *Input) Archive() (*zip.Reader, error) {
	head, err := in.Head()
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(head, zipStart) && !strings.HasPrefix(head, emptyZipStart) {
		return nil, nil
	}
	archive, err := zip.NewReader(in.data, in.size)
	if err != nil {
		return nil, fmt.Errorf("%s is a damaged workbook or ZIP archive: %w", in.Name, err)
	}
	return archive, nil
}

// IsDocument reports whether an archive is a workbook or another office document, and not a set of files.
func IsDocument(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(part *zip.File) bool {
		return part.Name == mainPart || part.Name == "[Content_Types].xml" || part.Name == "mimetype"
	})
}

// Member is a file that was unpacked from this one. It is read with the same options.
func (in *Input) Member(name string, data []byte) *Input {
	return &Input{Name: name, dialect: in.dialect, sheet: in.sheet, data: bytes.NewReader(data), size: int64(len(data))}
}
