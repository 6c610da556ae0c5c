package console

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

const staleUpload = "Nothing was done: this upload, or what the bank has said about its batch, has changed since " +
	"you opened its page. Here it is as it stands. Check it, and decide again."

type gatewayUploadPage struct {
	ops.UploadCase
	Shown uploadState
	// WhyNoResend is empty if a person's assurances are all that it takes.
	WhyNoResend string
}

// Address is that of the upload's page.
func (p gatewayUploadPage) Address() string { return uploadAddress(p.BatchID) }

// Orders counts those of the batch.
func (p gatewayUploadPage) Orders() string {
	return render.Count(p.Batch.OrderCount, "order", "orders")
}

func uploadAddress(batchID string) string { return "/gateway/uploads/" + batchID }

func (v visit) findUpload() (gatewayUploadPage, error) {
	u, err := v.ops.UploadCase(v.Context(), v.caller, v.PathValue("batch"))
	if err != nil {
		return gatewayUploadPage{}, err
	}
	state := "uploading"
	if u.NeedsPerson {
		state = "in_doubt"
	} else if _, isShown := uploadMarks[string(u.State)]; isShown {
		state = string(u.State)
	}
	data := gatewayUploadPage{UploadCase: u, Shown: uploadStateOf(state)}
	if err := u.CheckResend(gateway.Assurances{TemporaryFileGone: true, AnswersAreWrong: true}); err != nil {
		data.WhyNoResend = sentence(err.Error())
	}
	return data, nil
}

func (v visit) gatewayUpload() error {
	data, err := v.findUpload()
	if err != nil {
		return err
	}
	return v.show("gateway-upload.html", "Upload of "+data.BatchID, data)
}

func (v visit) gatewayResendForm() error {
	data, err := v.findUpload()
	if err != nil {
		return err
	}
	// The person asked the bank about the doubt that they saw, and that answer says nothing of a later one.
	if data.WhyNoResend != "" || v.FormValue("version") != data.FactsVersion() {
		const text = "That form no longer applies. Here is the upload as it stands."
		return v.withNotice(http.StatusConflict, text).gatewayUpload()
	}
	return v.show("gateway-resend.html", "Send "+data.BatchID+" again?", data)
}

// answerUpload takes the page of the form, and what to say afterwards, with a place for the batch's id.
func (v visit) answerUpload(answer ops.UploadAnswer, formPage handler, done string) (err error) {
	answer.BatchID, answer.Reason = v.PathValue("batch"), v.PostFormValue("reason")
	if answer.Version, err = v.seenVersion(); err != nil {
		return err
	}
	result, err := v.ops.AnswerUpload(v.Context(), v.caller, answer)
	if ops.IsStale(err) {
		return v.withNotice(http.StatusConflict, staleUpload).gatewayUpload()
	}
	if err != nil {
		return v.showAgain(err, formPage)
	}
	text := fmt.Sprintf(done, result.BatchID)
	if result.NotQueued != "" {
		text += " It must first be published again, and Kafka gave no answer. That will be tried again."
	}
	return v.done(uploadAddress(result.BatchID), text)
}

func (v visit) confirmUpload() error {
	return v.answerUpload(ops.UploadAnswer{Verdict: ops.UploadArrived}, visit.gatewayUpload,
		"Batch %s is on record as delivered, and will not be uploaded again.")
}

func (v visit) takeUpload() error {
	return v.answerUpload(ops.UploadAnswer{Verdict: ops.UploadTake}, visit.gatewayUpload,
		"The gateway will not upload batch %s. Download its file, and give it to the bank.")
}

func (v visit) resendUpload() error {
	typed := strings.TrimSpace(v.PostFormValue("batch_id"))
	if !v.PostForm.Has("bank_lacks_it") || !strings.EqualFold(typed, v.PathValue("batch")) {
		const text = "To send it again, confirm what the bank said, and type the id of this batch."
		return v.showAgain(refuse(http.StatusUnprocessableEntity, text), visit.gatewayResendForm)
	}
	answer := ops.UploadAnswer{Verdict: ops.UploadResend, Assurances: gateway.Assurances{
		TemporaryFileGone: v.PostForm.Has("temporary_file_gone"),
		AnswersAreWrong:   v.PostForm.Has("answers_are_wrong"),
	}}
	return v.answerUpload(answer, visit.gatewayResendForm, "The gateway will upload batch %s once more.")
}

func (v visit) downloadTakenFile() error {
	file, err := v.ops.TakenFile(v.Context(), v.caller, v.PathValue("batch"))
	if err != nil {
		return v.showAgain(err, visit.gatewayUpload)
	}
	v.sendFile(file.Name, "application/octet-stream", bytes.NewBuffer(file.Content))
	return nil
}
