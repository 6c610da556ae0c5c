package console

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/intake/participants"
	"example.com/settlebatch/internal/ops"
)

// participantsLoadPage has a Question, a Fault or a preview.
type participantsLoadPage struct {
	FileName string
	Question *fileQuestion
	Fault    string
	ops.ParticipantsPreview
	// LeftOut is why the columns of addresses and of ACH are not read.
	LeftOut string
	// Rows are a page of the changes, and Next is the cursor of the page after.
	Rows []participantChange
	Next string
}

type participantChange struct{ Code, Detail, Old, New string }

func (v visit) uploadParticipants() error {
	upload, err := v.keepUpload("file")
	if err != nil {
		return v.showAgain(err, visit.participants)
	}
	return v.goTo("/participants/load/" + upload)
}

// readParticipants reads the upload that the address names. A file is either text or a workbook, so it raises one
// question at most, whose topic and answer the form then carries.
func (v visit) readParticipants() (participants.File, participantsLoadPage, error) {
	files, err := v.keptUpload(v.PathValue("upload"))
	if err != nil {
		return participants.File{}, participantsLoadPage{}, err
	}
	data := participantsLoadPage{FileName: files[0].Name}
	var options orderfile.Options
	if option := options.Option(orderfile.Topic(v.FormValue("topic"))); option != nil {
		*option = v.FormValue("answer")
	}
	in, err := ops.Upload(files[0].Name, files[0].Content, options.Options)
	if err != nil {
		return participants.File{}, data, err
	}
	file, fault := participants.Read(in)
	if fault == nil {
		return file, data, nil
	}
	data.Fault = fault.Error()
	var question orderfile.Question
	if _, hasSheets := errors.AsType[*table.SheetsError](fault); hasSheets {
		question.Topic = orderfile.TopicSheet
		question.Choices, err = in.SheetChoices()
	} else if errors.Is(fault, table.ErrEncoding) && options.Encoding == "" {
		question.Topic = orderfile.TopicEncoding
		question.Choices, err = table.EncodingChoices(files[0].Content)
	}
	if len(question.Choices) > 0 {
		inWords := fileQuestionOf(question)
		data.Question = &inWords
	}
	return file, data, err
}

func (v visit) previewParticipants() error {
	file, data, err := v.readParticipants()
	if err != nil {
		return err
	}
	if data.Fault == "" {
		data.ParticipantsPreview, err = v.ops.PreviewParticipants(v.Context(), v.caller, file)
	}
	if ops.KindOf(err) == ops.BadFile {
		data.Fault = err.Error()
	} else if err != nil {
		return err
	}
	if file.LeftOut != nil {
		data.LeftOut = file.LeftOut.Error()
	}
	start := min(max(int(v.cursor("cursor")), 0), len(data.Changes))
	for _, change := range firstOf(data.Changes[start:], pageRows) {
		data.Rows = append(data.Rows, participantChangeOf(change))
	}
	if end := start + len(data.Rows); end < len(data.Changes) {
		data.Next = strconv.Itoa(end)
	}
	return v.show("participants-load.html", "Load participants", data)
}

var participantDetails = map[string]string{
	"code": "New participant", "account": "Account", "agent": "Bank", "company_id": "Company id", "name": "Name",
	"street": "Street", "postcode": "Postcode", "town": "Town", "country": "Country", "suspended": "Status",
}

func participantChangeOf(change approval.Change) participantChange {
	code, field, _ := strings.Cut(change.Field, ".")
	row := participantChange{Code: code, Detail: participantDetails[field], Old: change.Old, New: change.New}
	if field == "suspended" {
		status := map[string]string{"true": "suspended", "false": "active"}
		row.Old, row.New = status[change.Old], status[change.New]
	}
	return row
}

const staleDirectory = "Nothing was done: the directory has changed since you opened this preview. " +
	"Here is what the file would do now. Check it, and decide again."

func (v visit) loadParticipants() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	file, data, err := v.readParticipants()
	if err != nil {
		return err
	}
	if data.Fault != "" {
		return refuse(http.StatusUnprocessableEntity, data.Fault)
	}
	loaded, err := v.ops.LoadParticipantsAsSeen(v.Context(), v.caller, file, v.PostFormValue("reason"), version)
	if errors.Is(err, ops.ErrDirectoryChanged) {
		return v.withNotice(http.StatusConflict, staleDirectory).previewParticipants()
	}
	if ops.KindOf(err) == ops.NeedsApproval {
		return v.goToRequest(err)
	}
	if err != nil {
		return v.showAgain(err, visit.previewParticipants)
	}
	return v.done("/participants", fmt.Sprintf("Added %s, and changed %s.",
		render.Count(loaded.Added, "participant", "participants"), render.Number(loaded.Changed)))
}
