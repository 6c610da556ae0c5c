package console

import (
	"net/http"
	"strings"

	"example.com/settlebatch/internal/ops"
)

type rejectedPage struct {
	ops.RejectedQueue
	Payer      payerChoice
	Currency   string
	MayReplace bool
	// FilterFault says why the filter was not understood.
	FilterFault string
}

func (v visit) rejected() error {
	data := rejectedPage{Currency: strings.TrimSpace(v.FormValue("currency"))}
	var err error
	if data.Payer, err = v.choosePayer(); err == nil && !data.Payer.IsUnsettled() {
		data.RejectedQueue, err = v.ops.Rejected(v.Context(), v.caller, data.Payer.Code, data.Currency, v.paging())
	}
	if ops.KindOf(err) == ops.Invalid {
		v.status, data.FilterFault = http.StatusUnprocessableEntity, sentence(err.Error())
	} else if err != nil {
		return err
	}
	whyNot, err := v.whyNotReplace()
	if err != nil {
		return err
	}
	data.MayReplace = whyNot == ""
	return v.show("rejected.html", "Rejected orders", data)
}
