package standing

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

// The text for the payee follows two rules. It says "paid" only of a settled order that nothing puts in doubt. And it
// gives no reason of ours: every order that waits, whether for screening, a person, a pause or Kafka, gets the very
// same words, so that nothing can be read from the difference.
const (
	beingProcessed = "is being processed. Our bank has not confirmed it yet, so we can't give you a date."
	beingChecked   = "is being checked with our bank. Please tell us if it has reached your account."
)

// accountFaults are the bank's reasons that a payee can mend. Any other may be about screening, or about our own funds.
var accountFaults = map[string]string{
	"AC01": "the account number is wrong",
	"AC03": "the account number is wrong",
	"AC04": "the account is closed",
	"AC07": "the account is closed",
	"RC01": "the code of your bank is wrong",
	"R02":  "the account is closed",
	"R03":  "the account could not be found",
	"R04":  "the account number is wrong",
}

func (f *orderFacts) forSupplier() string {
	payment := "Our payment of " + settlement.FormatAmount(f.Amount, f.Currency)
	if ending := accountEnding(f.PayeeAccount); ending != "" {
		payment += " to your account ending in " + ending
	}
	sentences := []string{payment + " " + f.progressForSupplier()}
	if reference := f.referenceForSupplier(); reference != "" {
		sentences = append(sentences, f.whoseReference()+" is “"+reference+"”.")
	}
	if f.TraceNumber != "" && f.Status == settlement.Settled {
		sentences = append(sentences, "Our ACH trace number for it is "+f.TraceNumber+".")
	}
	return strings.Join(sentences, " ")
}

// whoseReference names the payment where "its" would point to the account, or to the corrected payment.
func (f *orderFacts) whoseReference() string {
	switch {
	case f.ReplacedBy != "":
		return "The first payment's reference"
	case f.Status == settlement.Rejected:
		return "The payment's reference"
	default:
		return "Its reference"
	}
}

func (f *orderFacts) progressForSupplier() string {
	cutoff := f.cutoff()
	switch {
	case f.doubt != "" || len(f.breaks) > 0:
		return beingChecked
	case f.Status == settlement.Settled:
		event := f.latest("settled")
		if event.Origin == lookup.ResolvedBreak {
			return "was recorded as paid on " + f.day(event.At) + ", after we checked it."
		}
		return "has been made. We had our bank's confirmation on " + f.day(event.At) + "."
	case f.Status == settlement.Rejected:
		return f.rejectionForSupplier()
	case f.Status == settlement.Cancelled:
		return "was cancelled on " + f.day(f.latest("cancelled").At) + ", and has not been made."
	case f.delivery.isDelivered():
		return "was issued on " + f.day(*f.delivery.DeliveredAt) + ". Our bank has not confirmed it yet."
	case f.Status == settlement.Pending && !f.isFrozen && len(f.pauses) == 0 && cutoff.After(f.now):
		return "is planned to go to our bank on " + f.day(cutoff) + ". It has not been made yet."
	default:
		return beingProcessed
	}
}

func (f *orderFacts) rejectionForSupplier() string {
	text := "did not go through"
	if f.cameBack() {
		text = "was returned"
	}
	text += ", as we learned on " + f.day(f.latest("rejected").At) + "."
	fault := accountFault(f.Reason)
	if fault != "" {
		text += " The bank says that " + fault + "."
	}
	switch {
	case f.ReplacedBy != "":
		return text + " We have entered a corrected payment in its place."
	case f.Undecided && fault != "":
		return text + " Please confirm your account details with your usual contact."
	case f.Undecided:
		return text + " We are looking into it."
	default:
		return text
	}
}

// accountFault reads only the code that a reason starts with, since the rest may be the bank's free text.
func accountFault(reason string) string {
	words := strings.FieldsFunc(strings.ToUpper(reason), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(",;:.", r)
	})
	for _, word := range words {
		if !slices.Contains([]string{"RETURNED", "REVERSED", "RJCT"}, word) {
			return accountFaults[word]
		}
	}
	return ""
}

// accountEnding gives up to four of an account's last characters, and never more than half of it.
func accountEnding(account string) string {
	characters := []rune(strings.Join(strings.Fields(account), ""))
	return string(characters[len(characters)-min(4, len(characters)/2):])
}

// referenceForSupplier is the one that goes to the bank. Only SEPA and ACH files carry a creditor reference.
func (f *orderFacts) referenceForSupplier() string {
	goesByScheme := f.BankReference != ""
	if f.BatchID == "" && f.schedule != nil {
		_, goesByScheme = rail.SchemeOf(f.schedule.Definition().Format)
	}
	if goesByScheme {
		return cmp.Or(f.CreditorReference, f.Reference)
	}
	return f.Reference
}
