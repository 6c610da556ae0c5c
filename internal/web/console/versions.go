package console

import (
	"net/http"
	"strings"
)

// Every form that changes an order or a break carries the version that its page showed. If that is stale, the answer
// is the page as it is now, under one of these notices.
const (
	staleOrder = "Nothing was done: this order has changed since you opened its page. " +
		"Here it is as it stands. Check it, and decide again."
	staleBreak = "Nothing was done: this break, or an order of it, has changed since you opened its page. " +
		"Here it is as it stands. Check it, and decide again."
)

// seenVersion reads the form's version, and refuses a form that has none.
func (v visit) seenVersion() (string, error) {
	version := strings.TrimSpace(v.PostFormValue("version"))
	if version == "" {
		const text = "This form doesn't say which version you saw. Open the page again, and decide there."
		return "", refuse(http.StatusUnprocessableEntity, text)
	}
	return version, nil
}
