package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

// An upload is kept for the session. Its page reads it afresh each time, by the choices in its address, and shows what
// that would do. Its form then has the book read it, provided that it still does just that.

// maxBankFiles keeps the choices of all files on one page. A ZIP archive may have many more.
const maxBankFiles = 20

const staleBankFiles = "Nothing was done: the book has changed since you saw what these files would do. " +
	"Here is what they would do as it stands. Check it, and decide again."

type bankPreviewPage struct {
	bankWords
	Uploads []bankUpload
	// IsReadable is false if any file can't be read as things are chosen. The rest is then empty.
	IsReadable bool
	// PayerError is empty unless the chosen payer can't be one.
	PayerError string
	Report     bankReport
	// Breaks are the first that the files would open or change.
	Breaks  []lookup.Break
	Version string
	// Address has the choices.
	Address string
}

func (v visit) uploadBankFiles() error {
	if len(v.files["files"]) > maxBankFiles {
		text := fmt.Sprintf("Choose up to %d files at a time, or put them in a ZIP archive.", maxBankFiles)
		return v.showAgain(refuse(http.StatusUnprocessableEntity, text), visit.bankFiles)
	}
	id, err := v.keepUpload("files")
	if err != nil {
		return v.showAgain(err, visit.bankFiles)
	}
	return v.goTo("/bank/uploads/" + id)
}

// parseBankUploads gives all that the files say, or nil if any of them can't be read.
func (v visit) parseBankUploads() (uploads []bankUpload, files []bankfile.File, err error) {
	kept, err := v.keptUpload(v.PathValue("id"))
	if err != nil {
		return nil, nil, err
	}
	for i, file := range kept {
		upload, err := v.parseBankUpload(i, file)
		if err != nil {
			return nil, nil, err
		}
		uploads = append(uploads, upload)
		files = append(files, upload.files...)
	}
	if slices.ContainsFunc(uploads, func(u bankUpload) bool { return u.Problem != "" }) {
		return uploads, nil, nil
	}
	return uploads, files, nil
}

func (v visit) bankFilesToRead(files []bankfile.File) ops.BankFiles {
	return ops.BankFiles{Files: files, Payer: strings.TrimSpace(v.FormValue("payer"))}
}

func (v visit) previewBankFiles() error {
	uploads, files, err := v.parseBankUploads()
	if err != nil {
		return err
	}
	data := bankPreviewPage{Uploads: uploads, Address: v.URL.RequestURI()}
	if files != nil {
		if err := v.tryBankFiles(files, &data); err != nil {
			return err
		}
	}
	if !data.IsReadable {
		v.status = http.StatusUnprocessableEntity
	}
	return v.show("bank-preview.html", "Check the bank’s files", data)
}

func (v visit) tryBankFiles(files []bankfile.File, data *bankPreviewPage) error {
	trial := v.bankFilesToRead(files)
	trial.DryRun = true
	outcome, err := v.ops.ReadBankFiles(v.Context(), v.caller, trial)
	if ops.KindOf(err) == ops.Invalid {
		data.PayerError = sentence(err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	data.IsReadable = true
	data.Report = bankReport{Report: outcome.Report, IsTrial: true}
	data.Breaks = outcome.Breaks
	data.Version, err = outcome.Report.Version()
	return err
}

func (v visit) readBankFiles() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	_, files, err := v.parseBankUploads()
	if err != nil {
		return err
	}
	if files == nil {
		return v.previewBankFiles()
	}
	given := v.bankFilesToRead(files)
	given.Version = version
	outcome, err := v.ops.ReadBankFiles(v.Context(), v.caller, given)
	if ops.IsStale(err) {
		return v.withNotice(http.StatusConflict, staleBankFiles).previewBankFiles()
	}
	if err != nil {
		return v.showAgain(err, visit.previewBankFiles)
	}
	read := outcome.Report.Files
	if len(read) == 0 {
		return v.done("/bank", "The book has read this before, so nothing changed.")
	}
	text := "Read " + render.Count(len(read), "file", "files") + "."
	if known := len(outcome.Report.ReadBefore); known > 0 {
		text += " " + render.Count(known, "other was", "others were") + " read before, and changed nothing."
	}
	return v.done(fmt.Sprint("/bank/readings/", read[0].ReadingID), text)
}
