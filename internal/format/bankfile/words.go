package bankfile

import (
	"slices"
	"strings"
	"unicode"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
)

// The words that banks write in a table, in English, German, French, Dutch, Portuguese and Spanish.

// phrase gives a cell's words in lower case, without accents, digits or punctuation.
func phrase(cell string) string {
	return strings.Join(strings.FieldsFunc(plainWords(cell), func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

// meanings turns lists of words, each with its meaning, into a map of each word without its accents.
func meanings[T comparable](lists map[T][]string) map[string]T {
	all := map[string]T{}
	for meaning, words := range lists {
		for _, word := range words {
			all[table.WithoutAccents(word)] = meaning
		}
	}
	return all
}

// direction is the way that money went.
type direction int

const (
	unstated direction = iota
	moneyOut
	moneyIn
)

var directions = meanings(map[direction][]string{
	moneyOut: names("d, dr, dbit, debit, db, out, s, soll, belastung, af, debet, debito, debe, cargo, -"),
	moneyIn:  names("c, cr, crdt, credit, in, h, haben, gutschrift, bij, credito, haber, abono, +"),
})

func directionOf(cell string) direction { return directions[plainWords(cell)] }

// typeDirections are the few words that give a direction from the column "type", where a letter may mean anything.
var typeDirections = meanings(map[direction][]string{
	moneyOut: names("D, DR, DBIT, DEBIT"),
	moneyIn:  names("C, CR, CRDT, CREDIT"),
})

// isBooked has each status that says whether money moved.
var isBooked = meanings(map[bool][]string{
	true: names("book, booked, completed, posted, cleared, settled, paid, executed, gebucht, umsatz gebucht",
		"comptabilise, geboekt, efetivado, contabilizado"),
	false: slices.Concat(pendingWords, names("pdng, info, failed, declined, rejected, cancelled, canceled, reverted")),
})

// pendingWords mark an entry that is not booked yet, even in a column that isn't called status.
var pendingWords = names("pending, vorgemerkt, umsatz vorgemerkt, offen, en attente, in behandeling, pendente",
	"pendiente")

// plainWords gives a cell in lower case and without accents, as the lists of words are.
func plainWords(cell string) string { return strings.ToLower(table.WithoutAccents(cell)) }

// codePair is the ISO bank transaction code that a word means on a debit, and on a credit.
type codePair struct{ debit, credit string }

var typeCodes = meanings(map[codePair][]string{
	{"ACMT/MDOP/CHRG", "ACMT/MCOP/CHRG"}: names(
		"fee, fees, charge, charges, bank fee, bank fees, bank charge, bank charges, service charge, service fee",
		"account fee, monthly fee, acct fee, fee transaction, commission, chg, chrg",
		"gebuhr, gebuhren, gebuehr, gebuehren, entgelt, entgelte, entgeltabschluss, kontofuhrung, spesen",
		"frais, frais bancaires, cotisation, kosten, bankkosten, tarifa, tarifas, tarifa bancaria, comissao",
		"comisión, comisiones, gastos"),
	{"ACMT/MDOP/INTR", "ACMT/MCOP/INTR"}: names(
		"interest, credit interest, debit interest, zinsen, habenzinsen, sollzinsen, intérêt, intérêts, agios",
		"rente, juros, interes, intereses"),
	{"PMNT/RDDT/ESDD", "PMNT/IDDT/ESDD"}: names(
		"direct debit, directdebit, dd, lastschrift, basislastschrift, firmenlastschrift, folgelastschrift",
		"erstlastschrift, prelevement, prlv, incasso, automatische incasso, debito direto, debito directo",
		"debito automático, adeudo, adeudo directo, domiciliacion, recibo"),
	{"PMNT/CCRD/POSD", "PMNT/CCRD/RIMB"}: names(
		"card, card payment, card purchase, debit card, credit card, pos, karte, kartenzahlung, carte",
		"carte bancaire, paiement carte, paiement par carte, cb, betaalautomaat, pinbetaling, betaalpas, cartao",
		"compra com cartao, tarjeta, pago con tarjeta, compra con tarjeta"),
	{"PMNT/CCRD/CWDL", ""}: names(
		"atm, cash withdrawal, bargeldauszahlung, geldautomat, retrait, geldautomaat, saque, levantamento, cajero"),
	{"PMNT/ICDT/STDO", "PMNT/RCDT/STDO"}: names(
		"standing order, so, dauerauftrag, virement permanent, ordre permanent, periodieke overboeking",
		"periodieke overschrijving, ordem permanente, transferencia periodica, orden permanente"),
	{"", "PMNT/RCDT/ESCT"}: names(
		"transfer received, transfer in, incoming transfer, incoming payment, payment received",
		"credit transfer received, uberweisungseingang, uberweisungsgutschrift, gutschrift uberweisung",
		"gutschr ueberweisung, zahlungseingang, virement recu, ontvangen overboeking, inkomende overboeking",
		"transferencia recebida, transferencia recibida"),
	{"PMNT/ICDT/ESCT", ""}: names(
		"transfer sent, transfer out, outgoing transfer, outgoing payment, sammeluberweisung, virement emis",
		"verzamelbetaling, transferencia enviada, transferencia emitida"),
	// These have no code on a credit, which could as well be a transfer of ours that came back.
	{"PMNT/ICDT/OTHR", ""}: names(
		"transfer, credit transfer, uberweisung, ueberweisung, virement, overboeking, overschrijving, transferencia"),
	{"", iso20022.ReturnCode}: names(
		"return, returned, returned payment, payment returned, retoure, ruckuberweisung, rueckueberweisung, ruckgabe",
		"retour, retour de virement, virement rejete, rejet de virement, retourboeking, terugboeking, devolucao",
		"transferencia devolvida, devolucion, transferencia devuelta"),
})

// codeOf gives the ISO code that a cell spells out, or that its words mean. It gives "" for any other cell.
func codeOf(cell string, isDebit bool) string {
	if code := iso20022.TransactionCode(cell); code != "" {
		return code
	}
	pair := typeCodes[strings.TrimSuffix(strings.TrimPrefix(phrase(cell), "sepa "), " sepa")]
	if isDebit {
		return pair.debit
	}
	return pair.credit
}
