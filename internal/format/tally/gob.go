package tally

import (
	"encoding/json"
	"fmt"
	"strings"
)

// GobEncode lets a value that has totals be kept for later.
func (t Totals) GobEncode() ([]byte, error) { return t.MarshalJSON() }

// GobDecode undoes GobEncode.
func (t *Totals) GobDecode(encoded []byte) error {
	var list []Total
	if err := json.Unmarshal(encoded, &list); err != nil {
		return err
	}
	t.sums = map[string]*sum{}
	for _, total := range list {
		whole, fraction, _ := strings.Cut(total.Total, ".")
		s := &sum{orders: total.Orders, digits: len(fraction)}
		if _, ok := s.minor.SetString(whole+fraction, 10); !ok {
			return fmt.Errorf("the total %.40q is not a decimal", total.Total)
		}
		t.sums[total.Currency] = s
	}
	return nil
}
