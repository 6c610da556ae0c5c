package config

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

const (
	maxAnswerDays   = 60
	maxTrafficRules = 200
	maxBankMaps     = 100
	maxMapColumns   = 50
)

var (
	// A blank condition would hold for nearly every entry.
	phrase    = newFormat(`^ *[^\p{C}\p{Z}]\P{C}{0,139}$`, "1 to 140 characters on one line, and not blank")
	direction = newFormat(`^(?i:debit|credit)$`, "debit or credit")

	// The flag --map takes a name or FIELD=COLUMN, and tells them apart by the "=".
	mapName   = newFormat(`^[^=\p{C}\p{Z}][^=\p{C}]{0,63}$`, `a name of 1 to 64 characters, with no "="`)
	fieldName = newFormat(fieldPattern(), "the name of a field: "+strings.Join(bankfile.Fields(), ", "))
	// An empty heading leaves the field out.
	columnHeading = newFormat(`^( *[^\p{C}\p{Z}]\P{C}{0,139})?$`, "up to 140 characters on one line")
	debitSign     = newFormat(`^(positive|negative)$`, "positive or negative")
	mark          = newFormat(`^[.,]$`, `"." or ","`)
	dateOrder     = newFormat(`^(?i:dmy|mdy|ymd)$`, "dmy, mdy or ymd")
	delimiter     = newFormat(`^((?i:tab)|\\t|[\t,;|:~^])$`, "tab or one of , ; | : ~ ^")
)

// fieldPattern allows the spellings of a field that --map does, such as Order-ID.
func fieldPattern() string {
	return `^(?i:` + strings.ReplaceAll(strings.Join(bankfile.Fields(), "|"), "_", "[_ -]?") + `)$`
}

// Bank says what to expect of the bank's answers, and how to read its exports.
type Bank struct {
	// AnswerWithinDays and OtherTraffic are stored in the book. Read them from there, with store.ReadBankSettings.
	AnswerWithinDays int
	OtherTraffic     []store.TrafficRule
	// Maps stay in the file. The key is the map's name.
	Maps map[string]BankMap
}

// BankMap is a saved reading of a bank's CSV export. Each field has the meaning of the flag of the same name.
type BankMap struct {
	// Columns gives the heading of each field's column.
	Columns map[string]string

	Currency, Debits, Decimal, DateOrder, Delimiter, Encoding string
}

func (b *Bank) settings() setter {
	return section(fields{
		"answer_within_days": integer(&b.AnswerWithinDays, 0, maxAnswerDays),
		"other_traffic":      trafficRules(&b.OtherTraffic),
		"maps":               named(&b.Maps, maxBankMaps, mapName, (*BankMap).settings),
	})
}

// trafficRules reads a list of rules, each with a name of its own.
func trafficRules(target *[]store.TrafficRule) setter {
	return func(v value) error {
		return v.eachItem(maxTrafficRules, func(item value) error {
			rule, err := readTrafficRule(item)
			if err != nil {
				return err
			}
			sameName := func(other store.TrafficRule) bool { return strings.EqualFold(other.Name, rule.Name) }
			if slices.ContainsFunc(*target, sameName) {
				return item.at("name").errorf("there is already a rule named %q", rule.Name)
			}
			*target = append(*target, rule)
			return nil
		})
	}
}

func readTrafficRule(v value) (store.TrafficRule, error) {
	var rule store.TrafficRule
	read := section(fields{
		"name":             matching(&rule.Name, phrase),
		"account":          matching(&rule.Account, phrase),
		"direction":        matching(&rule.Direction, direction),
		"text":             matching(&rule.Text, phrase),
		"reference_prefix": matching(&rule.ReferencePrefix, phrase),
		"counterparty":     matching(&rule.Counterparty, phrase),
		"code":             matching(&rule.Code, phrase),
	})
	if err := read(v); err != nil {
		return rule, err
	}
	rule.Direction = strings.ToLower(rule.Direction)
	if rule.Name == "" {
		return rule, v.errorf("needs a name")
	}
	if rule == (store.TrafficRule{Name: rule.Name, Direction: rule.Direction}) {
		return rule, v.errorf("needs at least one of account, text, reference_prefix, counterparty and code")
	}
	return rule, nil
}

func (m *BankMap) settings() setter {
	heading := func(target *string) setter { return matching(target, columnHeading) }
	read := section(fields{
		"columns":    named(&m.Columns, maxMapColumns, fieldName, heading),
		"currency":   currency(&m.Currency),
		"debits":     matching(&m.Debits, debitSign),
		"decimal":    matching(&m.Decimal, mark),
		"date_order": matching(&m.DateOrder, dateOrder),
		"delimiter":  matching(&m.Delimiter, delimiter),
		"encoding":   encoding(&m.Encoding),
	})
	return func(v value) error {
		if v.node == nil {
			return v.errorf("has no settings; give its columns, or leave it out")
		}
		return read(v)
	}
}

func currency(target *string) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		money, err := settlement.ParseMoney("1", written)
		if err != nil {
			return v.errorf("%.40q is not a currency code such as EUR", written)
		}
		*target = money.Currency
		return nil
	}
}

func encoding(target *string) setter {
	return func(v value) (err error) {
		if *target, err = v.scalar(); err != nil {
			return err
		}
		if _, err := htmlindex.Get(*target); err != nil {
			return v.errorf("%.40q is not an encoding such as windows-1252, iso-8859-1 or utf-16le", *target)
		}
		return nil
	}
}
