package importer

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/sepa"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// UncheckedAccount is a debtor account of a pain.001 that was not compared with the payer's.
type UncheckedAccount struct {
	Payer  string `json:"payer"`
	EndsIn string `json:"ends_in"`
}

// checkDebtors refuses a pain.001 that says to pay from another account than the one that would be debited, which is
// the payer's in the directory. It lists the payers for which the directory has no account.
func (im Import) checkDebtors(ctx context.Context, tx *book.Tx) ([]UncheckedAccount, error) {
	if len(im.File.Debtors()) == 0 {
		return nil, nil
	}
	participants, err := store.ListParticipants(ctx, tx)
	if err != nil {
		return nil, fmt.Errorf("read the directory of participants: %w", err)
	}
	accountOf := map[string]string{}
	for _, p := range participants {
		accountOf[p.Code] = p.Account
	}
	var unchecked []orderfile.Debtor
	for _, debtor := range im.File.Debtors() {
		own := accountOf[debtor.Payer]
		if own == "" {
			unchecked = append(unchecked, debtor)
		} else if !iso20022.SameAccount(sepa.IBAN(own), sepa.IBAN(debtor.Account)) {
			return nil, im.wrongDebtor(debtor, own)
		}
	}
	return listUnchecked(unchecked), nil
}

// wrongDebtor explains that a debtor's account is not its payer's own, and names each by its end alone.
func (im Import) wrongDebtor(debtor orderfile.Debtor, own string) error {
	inFile, inDirectory := iso20022.EndOfAccount(debtor.Account), iso20022.EndOfAccount(own)
	if inFile == inDirectory {
		return badFile("%s: the account that transaction %d is to be paid from and that of payer %s in the "+
			"directory of participants both end in %s, but differ before that, as an IBAN and its domestic number "+
			"do; nothing was stored. If they are one account, write it in the file as the directory has it",
			im.Name, debtor.Transaction, debtor.Payer, inFile)
	}
	return badFile("%s: transaction %d is to be paid from the account that ends in %s, "+
		"but the directory of participants has one that ends in %s for payer %s; nothing was stored. "+
		"Pass the --payer whose account that is, or correct the file or the directory",
		im.Name, debtor.Transaction, inFile, inDirectory, debtor.Payer)
}

func listUnchecked(debtors []orderfile.Debtor) (listed []UncheckedAccount) {
	for _, debtor := range debtors[:min(len(debtors), maxListed)] {
		listed = append(listed, UncheckedAccount{Payer: debtor.Payer, EndsIn: iso20022.EndOfAccount(debtor.Account)})
	}
	return listed
}
