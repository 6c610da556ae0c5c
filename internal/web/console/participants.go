package console

import (
	"errors"
	"fmt"
	"net/http"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/intake/participants"
	"example.com/settlebatch/internal/ops"
)

var participantRoutes = []route{
	{"GET /participants", keys.Inspect, visit.participants},
	{"GET /participants/{code}", keys.Inspect, visit.participant},
	{"POST /participants/{code}", keys.EditDirectory, visit.suspendParticipant},
	{"POST /participants", keys.EditDirectory, visit.uploadParticipants},
	{"GET /participants/load/{upload}", keys.EditDirectory, visit.previewParticipants},
	{"POST /participants/load/{upload}", keys.EditDirectory, visit.loadParticipants},
}

type participantsPage struct {
	ops.ParticipantPage
	IsFiltered, MayEdit bool
	// Fault is why the filter is not understood.
	Fault string
}

func (v visit) participants() error {
	filter := ops.ParticipantFilter{Text: v.FormValue("text"), Status: v.FormValue("status")}
	data := participantsPage{IsFiltered: filter != ops.ParticipantFilter{}, MayEdit: v.caller.May(keys.EditDirectory)}
	var err error
	data.ParticipantPage, err = v.ops.FindParticipants(v.Context(), v.caller, filter, v.paging())
	if ops.KindOf(err) == ops.Invalid {
		v.status, data.Fault = http.StatusUnprocessableEntity, sentence(err.Error())
	} else if err != nil {
		return err
	}
	return v.show("participants.html", "Participants", data)
}

type participantPage struct {
	participants.Participant
	Address, Version string
	MayEdit          bool
}

func (v visit) participant() error {
	p, err := v.ops.Participant(v.Context(), v.caller, v.PathValue("code"))
	if err != nil {
		return err
	}
	return v.show("participant.html", "Participant "+p.Code, participantPage{
		Participant: p,
		Address:     render.Address(p.Street, p.Postcode, p.Town, p.Country),
		Version:     participants.VersionOf(p),
		MayEdit:     v.caller.May(keys.EditDirectory),
	})
}

const staleParticipant = "Nothing was done: this participant has changed since you opened its page. " +
	"Here it is as it stands. Check it, and decide again."

func (v visit) suspendParticipant() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	action := v.PostFormValue("action")
	if action != "suspend" && action != "reinstate" {
		return refuse(http.StatusUnprocessableEntity, "A participant can be suspended or reinstated.")
	}
	p, err := v.ops.SetSuspension(v.Context(), v.caller, ops.Suspension{
		Payer:     v.PathValue("code"),
		Suspended: action == "suspend",
		Reason:    v.PostFormValue("reason"),
		Version:   version,
	})
	if errors.Is(err, ops.ErrDirectoryChanged) {
		v.Form = nil // The reason was for another decision.
		return v.withNotice(http.StatusConflict, staleParticipant).participant()
	}
	if err != nil {
		return v.showAgain(err, visit.participant)
	}
	text := "Reinstated %s. Its new orders are taken again."
	if p.Suspended {
		text = "Suspended %s. Its new orders are refused. Those that it has given are still paid."
	}
	return v.done("/participants/"+p.Code, fmt.Sprintf(text, p.Code))
}
