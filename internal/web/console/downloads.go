package console

import (
	"bytes"
	"io"
	"mime"
	"strconv"

	"example.com/settlebatch/internal/infra/wholefile"
	"example.com/settlebatch/internal/report/export"
)

const (
	csvType  = "text/csv; charset=utf-8"
	xlsxType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

// sendFile answers a GET with a file to save.
func (v visit) sendFile(name, contentType string, file *bytes.Buffer) {
	v.setFileHeaders(name, contentType)
	_, _ = file.WriteTo(v.w) // Only a browser that has gone can fail this.
}

// sendExport is sendFile for a table that may be too large for memory. It adds the name's ending, and closes the file.
func (v visit) sendExport(name string, format export.Format, file *wholefile.Spool) error {
	contentType := csvType
	if format == export.XLSX {
		contentType = xlsxType
	}
	v.setFileHeaders(name+"."+string(format), contentType)
	v.w.Header().Set("Content-Length", strconv.FormatInt(file.Bytes, 10))
	_, _ = io.Copy(v.w, file) // A browser refuses a download that falls short of its length.
	return file.Close()
}

func (v visit) setFileHeaders(name, contentType string) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
