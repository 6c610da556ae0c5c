package bankfile

import "strings"

// field is something that a table can have a column for.
//
// Books hold digests of what the first release read from a table, so a table that it could read must keep giving the
// same values. That is why its names for a column stand apart from the later ones, and must never change.
type field struct {
	name string
	// firstNames and laterNames are the headers that the column may have, the best first. Case, spaces and accents
	// don't count.
	firstNames, laterNames []string
}

func names(lines ...string) []string { return strings.Split(strings.Join(lines, ", "), ", ") }

// The fields that tables of statuses and of entries share.
var (
	batchField = field{
		name:       "batch_id",
		firstNames: names("batch id, batch, message id, msg id"),
		laterNames: names("batch reference, payment information id, pmtinfid, sammlerreferenz"),
	}
	orderField = field{
		name:       "order_id",
		firstNames: names("order id, end to end id, order, payment id"),
		laterNames: names("end to end reference, end to end identification, e2e id, e2e reference",
			"ende zu ende referenz, kundenreferenz (end to end), reference de bout en bout"),
	}
	uetrField     = field{name: "uetr", laterNames: names("uetr")}
	currencyField = field{
		name:       "currency",
		firstNames: names("currency, currency code, ccy"),
		laterNames: names("wahrung, waehrung, devise, monnaie, munt, muntsoort, moeda, moneda, divisa"),
	}
	reasonField = field{
		name:       "reason",
		firstNames: names("reason, reason code, return reason"),
		laterNames: names("rejection reason, reject reason, status reason, ruckgabegrund, motif de rejet",
			"reden retour, grund, ablehnungsgrund, motif, reden, motivo"),
	}
)

var statusSchema = newSchema(schema{
	firstRequired: []string{"batch_id", "status"},
	required:      []string{"batch_id|order_id|uetr", "status"},
	fields: []field{
		batchField,
		{
			name:       "order_id",
			firstNames: names("order id, end to end id, order, payment id, id"),
			laterNames: orderField.laterNames,
		},
		uetrField,
		{
			name:       "status",
			firstNames: names("status, status code"),
			laterNames: names("payment status, transaction status, zahlungsstatus, statut, estado, situacao, stato"),
		},
		reasonField,
		{
			name:       "amount",
			firstNames: names("amount, total"),
			laterNames: names("payment amount, betrag, montant, bedrag, importe, importo, valor"),
		},
		currencyField,
	},
})

// A name belongs here only if it means the same at every bank. So "Valuta", a date in German and a currency in Dutch,
// is left to --map, and so are "Fee", which may or may not be part of the amount, and "Transaction ID".
var statementSchema = newSchema(schema{
	firstRequired: []string{"amount|debit", "reference|batch_id|order_id|description"},
	required:      []string{"amount|debit", "description|reference|batch_id|order_id|uetr"},
	fields: []field{
		{
			name:       "amount",
			firstNames: names("amount"),
			laterNames: names("transaction amount, betrag, umsatz, montant, bedrag, transactiebedrag, importe, monto",
				"montante, valor, value, importo, buchungsbetrag, montant de l'operation"),
		},
		{
			name:       "debit",
			firstNames: names("debit, debit amount, money out, paid out"),
			laterNames: names("debits, withdrawal, withdrawals, withdrawal amount, soll, belastung, debet, af, debito",
				"debitos, cargo, cargos, debe, lastschrift, debit euros, addebiti, uscite"),
		},
		{
			name:       "credit",
			firstNames: names("credit, credit amount, money in, paid in"),
			laterNames: names("credits, deposit, deposits, deposit amount, haben, gutschrift, bij, credito, creditos",
				"abono, abonos, haber, credit euros, accrediti, entrate"),
		},
		{
			name:       "direction",
			firstNames: names("direction, credit debit, credit/debit, debit/credit, cdtdbtind, d/c, dc, dr/cr"),
			laterNames: names("debit credit, credit debit indicator, debit credit indicator, c/d, cr/dr, soll/haben",
				"soll haben, soll/haben kennzeichen, s/h, af bij, af/bij, debet/credit, sens, debito/credito, d/h",
				"sign, vorzeichen"),
		},
		{name: "balance_direction"},
		currencyField,
		{
			name:       "description",
			firstNames: names("description, details, narrative"),
			laterNames: names("transaction description, transaction details, remittance information, payment details",
				"memo, particulars, verwendungszweck, beschreibung, mitteilung, avisierungstext, libelle",
				"libelle operation, communication, mededelingen, mededeling, omschrijving, omschrijving 1",
				"omschrijving 2, omschrijving 3, descricao, historico, lancamento, descripción, concepto",
				"descrizione, buchungstext, text"),
		},
		{
			name:       "reference",
			firstNames: names("reference, ref"),
			laterNames: names("payment reference, customer reference, your reference, referenz, kundenreferenz",
				"referentie, betalingskenmerk, referencia"),
		},
		batchField,
		orderField,
		uetrField,
		{
			name:       "date",
			firstNames: names("booking date, date, transaction date, value date"),
			laterNames: names("posting date, post date, posted date, date posted, book date, entry date",
				"completed date, buchungsdatum, buchungstag, buchung, datum, date de comptabilisation, date comptable",
				"date operation, date d'operation, boekdatum, boekingsdatum, transactiedatum, data, data lancamento",
				"data movimento, fecha, fecha operacion, fecha contable, valutadatum, wertstellung, date de valeur",
				"rentedatum, data valor, fecha valor, date de l'operation, data contabile"),
		},
		{
			name:       "balance",
			firstNames: names("balance, running balance"),
			laterNames: names("running bal, saldo, kontostand, saldo nach buchung, solde, saldo na mutatie",
				"saldo na trn"),
		},
		{
			name:       "type",
			firstNames: names("type"),
			laterNames: names("transaction type, umsatzart, umsatztyp, buchungsart, buchungstext, vorgang",
				"type d'operation, type operation, mutatiesoort, tipo"),
		},
		{name: "code", laterNames: names("bank transaction code, bktxcd")},
		{name: "status", firstNames: names("status, state"), laterNames: names("transaction status, statut")},
		{
			name:       "bank_reference",
			firstNames: names("bank reference, bank ref"),
			laterNames: names("account servicer reference, acctsvcrref, bankreferenz, reference banque",
				"bankreferentie, referencia bancaria"),
		},
		reasonField,
		{
			name:       "account",
			firstNames: names("account, iban"),
			laterNames: names("auftragskonto, iban auftragskonto, rekening, iban/bban"),
		},
		{
			name: "counterparty",
			laterNames: names("counterparty, counterparty name, counter party, payee, beneficiary",
				"beguenstigter/zahlungspflichtiger, begunstigter/zahlungspflichtiger, auftraggeber/empfanger",
				"auftraggeber/begunstigter, begunstigter/auftraggeber, partner name",
				"name zahlungsbeteiligter, contrepartie, tegenpartij, naam tegenpartij, naam/omschrijving",
				"contraparte"),
		},
		{name: "instructed_amount", laterNames: names("instructed amount, original amount, ursprungsbetrag")},
		{name: "instructed_currency", laterNames: names("instructed currency, original currency, ursprungswahrung")},
		{name: "charges", laterNames: names("charges, charges included")},
	},
})

// amountFields have numbers.
var amountFields = []string{"amount", "debit", "credit", "balance", "instructed_amount", "charges"}
