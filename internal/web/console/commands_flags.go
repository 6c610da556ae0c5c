package console

import (
	"regexp"
	"strings"
)

// flagWording says in words what a message says with flags.
type flagWording struct {
	flags *regexp.Regexp
	words string
}

func inWords(pattern, words string) flagWording {
	return flagWording{flags: regexp.MustCompile(pattern), words: words}
}

// flagWordings are applied in order, so a long phrase comes before its parts.
var flagWordings = []flagWording{
	// Resolving a break.
	inWords(`with --batch, --order and --as\b`, "by choosing the batch, the order and the outcome"),
	inWords(`with --(order|batch)( or| and) --(order|batch),? and --as settled or --as rejected`,
		"as settled or as rejected, choosing the $1$2 the $3"),
	inWords(`with --order,? and --as settled or --as rejected`, "as settled or as rejected, choosing the order"),
	inWords(`with --order and --as rejected`, "as rejected, choosing the order"),
	inWords(`with --(order|batch)( or| and) --(order|batch)\b`, "by choosing the $1$2 the $3"),
	inWords(`with --(order|batch)\b`, "by choosing the $1"),
	inWords(`--as not-ours`, "as not ours"),
	inWords(`--as (settled|rejected|accepted)`, "as $1"),
	inWords(`with --as\b`, "choosing an outcome"),
	inWords(`pass --correct to`, "correct the resolution to"),

	// Reading a file.
	inWords(`pass --map metadata\.KEY=COLUMN`, "give the column a heading such as metadata.note"),
	inWords(`pass --map ([\w.]+)=COLUMN, with a name that only one column has`,
		"choose one, or rename one if their headings are the same"),
	inWords(`disagrees with --(payer|currency|schedule) `, "disagrees with the chosen $1, "),
	inWords(`but --decimal is`, "but the chosen decimal mark is"),
	inWords(`but --date-order is`, "but the chosen order of dates is"),
	inWords(`^--(payer|currency|schedule|sheet|encoding|delimiter)\b`, "the $1"),
	inWords(`pass --map ([\w.]+)= to (leave|ignore)`, "choose no column for $1 to $2"),
	inWords(`(?:pass |try )?--map debit=COLUMN --map credit=COLUMN`, "choose the columns of debits and credits"),
	inWords(`(?:pass |try )?--map ([\w.]+)=COLUMN`, "choose the column for $1"),
	inWords(`(?:pass |try )?--map ([\w.]+)=(\d+)\b`, "choose column $2 for $1"),
	inWords(`(?:pass |try )?--map ([\w.]+)=([ ,;]|$)`, "choose no column for $1$2"),
	inWords(`--map ([\w.]+)=`, "the column for $1: "),
	inWords(`--map\b`, "the choice of columns"),
	inWords(`(?:pass )?--(currency|payer) CODE`, "choose the $1"),
	inWords(`(?:pass )?--id-prefix X`, "give a prefix for ids"),
	inWords(`--id-prefix\b`, "the prefix for ids"),
	inWords(`pass --debits positive or --debits negative`, "choose whether debits are positive or negative"),
	inWords(`pass --encoding with the file's encoding`, "choose the file's encoding"),
	inWords(`pass another --encoding`, "choose another encoding"),
	inWords(`pass --(encoding|sheet)\b`, "choose the $1"),
	inWords(`pass --decimal\b( \S+ or --decimal [^\s;]+)?`, "choose the decimal mark"),
	inWords(`pass --date-order\b( \w+ or --date-order \w+)?`, "choose the order of day and month"),
	inWords(`, with --dry-run first`, ""),
	inWords(`Pass the --payer`, "Choose the payer"),
	inWords(`pass --skip-invalid to`, "choose to skip them and"),

	// Going ahead despite a warning.
	inWords(`pass --partial, or over HTTP\s*$`, "choose to leave the others out; in the API that is "),
	inWords(`pass --new-payer \(over HTTP, new_payer\)`, "confirm that it is a new payer"),
	inWords(`pass --allow-differences, or over HTTP allow_differences=true`, "choose to allow differences"),
	inWords(`add --answers-are-wrong`, "confirm that the answers are wrong"),
	inWords(`add --temporary-file-gone`, "confirm that the temporary file is gone"),
	inWords(`with --may-cancel`, "with the right to cancel"),
	inWords(`with --schedule\.`, "with another schedule."),
}

// fieldWords has the names of fields that errors begin with. Only these are reworded, since an order's id may have
// an underscore too.
var fieldWords = map[string]string{
	"batch_id":           "batch",
	"business_date":      "business date",
	"held_for":           "reason for the hold",
	"reason_code":        "bank's reason code",
	"received_from":      "first day of receipt",
	"received_to":        "last day of receipt",
	"four_eyes":          "four eyes",
	"creditor_reference": "creditor reference",
	"expires_in":         "expiry",
	"max_amount":         "greatest amount",
	"min_amount":         "least amount",
	"new_id":             "new id",
	"new_payer":          "new payer",
	"older_than":         "age",
	"order_id":           "order id",
	"payee_account":      "payee's account",
	"payee_account_type": "type of the payee's account",
	"payee_agent":        "payee's bank",
	"payee_country":      "payee's country",
	"payee_postcode":     "payee's postcode",
	"payee_street":       "payee's street",
	"payee_town":         "payee's town",
	"settle_on":          "settlement date",
}

var (
	// fieldOrID takes in the characters of an id, so that a field's name inside one is not found.
	fieldOrID = regexp.MustCompile(`[\w/-]+(?:\.[\w/-]+)*`)
	bareFlag  = regexp.MustCompile(`(?:^|[\s(])(--[a-z][a-z-]+)`)
)

// rewordProse puts flags and the names of fields into words. A flag that has none is left for an engineer.
func rewordProse(text string) []textPart {
	if strings.Contains(text, "--") {
		for _, wording := range flagWordings {
			text = wording.flags.ReplaceAllString(text, wording.words)
		}
	}
	text = inPlainWords(text)

	var parts []textPart
	end := 0
	for _, found := range bareFlag.FindAllStringSubmatchIndex(text, -1) {
		parts = append(parts,
			textPart{Text: text[end:found[2]]},
			textPart{Text: text[found[2]:found[3]], ForEngineers: true},
			textPart{Text: " (for a platform engineer)"})
		end = found[3]
	}
	return append(parts, textPart{Text: text[end:]})
}

// inPlainWords puts the names of fields into words.
func inPlainWords(text string) string { return fieldOrID.ReplaceAllStringFunc(text, fieldInWords) }

func fieldInWords(word string) string {
	lower := strings.ToLower(word)
	plain, isField := fieldWords[lower]
	switch {
	case isField && word == lower:
		return plain
	case isField && word == withCapital(lower):
		return withCapital(plain)
	default:
		return word
	}
}
