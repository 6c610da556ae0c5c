package reasons

var payeeChecks = map[string]string{
	"RVNM": "the payee's name does not match the account",
	"RVMC": "the payee's name is close to the account holder's, but not the same",
	"RVNA": "the payee's name could not be checked",
}

// ExplainPayeeCheck gives the code of a check of the payee's name, with its meaning beside it.
func ExplainPayeeCheck(code string) string {
	if meaning, isKnown := payeeChecks[code]; isKnown {
		return code + " (" + meaning + ")"
	}
	return code
}
