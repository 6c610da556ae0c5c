package console

import (
	"bytes"
	"mime"
)

const (
	csvType  = "text/csv; charset=utf-8"
	xlsxType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

// sendFile answers a GET with a file to save.
func (v visit) sendFile(name, contentType string, file *bytes.Buffer) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = file.WriteTo(v.w) // Only a browser that has gone can fail this.
}
