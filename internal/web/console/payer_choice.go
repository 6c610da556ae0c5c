package console

import (
	"maps"
	"net/url"
	"strings"

	"example.com/settlebatch/internal/report/lookup"
)

// maxPayerOffers is how many payers are offered for a name that could be any of them.
const maxPayerOffers = 20

// payerChoice is what a list makes of the code or name in its field "payer".
type payerChoice struct {
	Typed string
	// NamedPayer is set if the text is that of exactly one payer.
	lookup.NamedPayer
	// Offers has a link to the same list for each payer that it could be, if there are several.
	Offers        []payerOffer
	HasMoreOffers bool
}

type payerOffer struct {
	lookup.NamedPayer
	URL string
}

// IsUnsettled is true if the list must stay empty, since it is not known whose it should be.
func (c payerChoice) IsUnsettled() bool { return c.Typed != "" && c.Code == "" }

func (v visit) choosePayer() (payerChoice, error) {
	choice := payerChoice{Typed: strings.TrimSpace(v.FormValue("payer"))}
	if choice.Typed == "" {
		return choice, nil
	}
	payers, err := v.ops.PayersCalled(v.Context(), v.caller, choice.Typed)
	if len(payers) == 1 {
		choice.NamedPayer = payers[0]
		return choice, err
	}
	choice.HasMoreOffers = len(payers) > maxPayerOffers
	for _, payer := range firstOf(payers, maxPayerOffers) {
		query := url.Values{}
		maps.Copy(query, v.Form)
		query.Del("cursor")
		query.Set("payer", payer.Code)
		choice.Offers = append(choice.Offers, payerOffer{NamedPayer: payer, URL: withQuery(v.URL.Path, query)})
	}
	return choice, err
}
