package console

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/keys"
)

const (
	// maxUploadBytes applies to all of a form's files together.
	maxUploadBytes = 64 << 20
	// uploadsAtOnce bounds the memory that uploads take up between them.
	uploadsAtOnce = 4
	// uploadTimeout is how long a browser may take to send its files.
	uploadTimeout = 5 * time.Minute
)

var errUploadTooLarge = refuse(http.StatusRequestEntityTooLarge,
	fmt.Sprintf("An upload may have up to %d MiB. Split the file, or send fewer at a time.", maxUploadBytes>>20))

// uploadedFile is a file that came with a form. Name is what the visitor's computer calls it, with no folder.
type uploadedFile struct {
	Name    string
	Content []byte
}

// uploads is true of a form with files. Only those who may change something can send one.
func (v visit) uploads() bool {
	mediaType, _, err := mime.ParseMediaType(v.Header.Get("Content-Type"))
	return err == nil && mediaType == "multipart/form-data" && v.caller.May(keys.Operate)
}

// takeUploadSlot refuses an upload that there is no room for.
func (v visit) takeUploadSlot() (release func(), err error) {
	select {
	case v.console.uploadSlots <- struct{}{}:
		return func() { <-v.console.uploadSlots }, nil
	default:
		return nil, refuse(http.StatusTooManyRequests, "Other files are being uploaded. Send yours again in a moment.")
	}
}

// readUpload reads a form and its files into memory.
func (v *visit) readUpload() error {
	if v.ContentLength > maxUploadBytes+maxFormBytes {
		return errUploadTooLarge
	}
	// A server that has no deadline needs none moved.
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(uploadTimeout))

	v.Body = http.MaxBytesReader(v.w, v.Body, maxUploadBytes+maxFormBytes)
	err := v.ParseMultipartForm(maxUploadBytes + maxFormBytes)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errUploadTooLarge
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "The upload did not arrive whole. Send it again.")
	}
	v.files = map[string][]uploadedFile{}
	for field, headers := range v.MultipartForm.File {
		for _, header := range headers {
			content, err := contentOf(header)
			if err != nil {
				return err
			}
			v.files[field] = append(v.files[field], uploadedFile{Name: header.Filename, Content: content})
		}
	}
	v.MultipartForm.File = nil // Its copies of the files are no longer needed.
	return nil
}

// skipUnreadUpload reads what is left of a refused upload. A browser that is cut off shows its own error, not our page.
func (v visit) skipUnreadUpload(body io.Reader) {
	if strings.HasPrefix(v.Header.Get("Content-Type"), "multipart/") {
		_, _ = io.CopyN(io.Discard, body, 4*maxUploadBytes) // The refusal is sent however this ends.
	}
}

func contentOf(header *multipart.FileHeader) ([]byte, error) {
	file, err := header.Open()
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(file)
	return content, errors.Join(err, file.Close())
}

// keepUpload keeps the files of a form's field for the pages that follow, and gives the id to put in their addresses.
func (v visit) keepUpload(field string) (id string, err error) {
	if len(v.files[field]) == 0 {
		return "", refuse(http.StatusUnprocessableEntity, "Choose a file first.")
	}
	id = rand.Text()
	return id, v.keep("upload/"+id, v.files[field])
}

// keptUpload gives the files that keepUpload kept. There is at least one.
func (v visit) keptUpload(id string) ([]uploadedFile, error) {
	var files []uploadedFile
	err := v.kept("upload/"+id, &files)
	if errors.Is(err, keys.ErrNoItem) {
		return nil, &message{
			status: http.StatusNotFound,
			title:  "No longer here",
			text:   "An upload is kept only for the session that sent it. Upload the file again.",
		}
	}
	return files, err
}
