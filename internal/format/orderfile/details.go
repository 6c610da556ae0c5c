package orderfile

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

// This file is about the fields of settlement.Details, which only some rails use.
//
// The first release ignored their columns, and a file that it read must give the same orders today, though its column
// "Purpose" is full of free text. So these columns are kept apart from the layout, and have no say in what a row is.
// One that was found by its name, and has a value that doesn't fit, makes no row invalid here: it is left out of every
// Row.Order. Whoever knows that the row's rail needs the details takes Row.Strict instead. One that --map names is
// checked as any field is.

// detail is one field of settlement.Details.
type detail struct {
	name string
	// synonyms are keys of headers. "Town" and "Country" don't say whose they are, and so need --map.
	synonyms []string
	// element is where a pain.001 has it.
	element string
	in      func(*settlement.Details) *string
}

const detailCount = 7

var details = [detailCount]detail{{
	name:     "payee_street",
	synonyms: ofPayee("street", "streetaddress"),
	element:  "Cdtr/PstlAdr/StrtNm",
	in:       func(d *settlement.Details) *string { return &d.PayeeStreet },
}, {
	name:     "payee_postcode",
	synonyms: ofPayee("postcode", "postalcode", "zip", "zipcode"),
	element:  "Cdtr/PstlAdr/PstCd",
	in:       func(d *settlement.Details) *string { return &d.PayeePostcode },
}, {
	name:     "payee_town",
	synonyms: ofPayee("town", "city"),
	element:  "Cdtr/PstlAdr/TwnNm",
	in:       func(d *settlement.Details) *string { return &d.PayeeTown },
}, {
	name:     "payee_country",
	synonyms: ofPayee("country", "countrycode"),
	element:  "Cdtr/PstlAdr/Ctry",
	in:       func(d *settlement.Details) *string { return &d.PayeeCountry },
}, {
	name:     "creditor_reference",
	synonyms: []string{"creditorref", "structuredreference", "rfreference"},
	element:  "CdtrRefInf/Ref",
	in:       func(d *settlement.Details) *string { return &d.CreditorReference },
}, {
	name:     "purpose",
	synonyms: []string{"purposecode"},
	element:  "Purp/Cd",
	in:       func(d *settlement.Details) *string { return &d.Purpose },
}, {
	name:     "payee_account_type",
	synonyms: append(ofPayee("accounttype"), "accounttype"),
	element:  "CdtrAcct/Tp/Cd",
	in:       func(d *settlement.Details) *string { return &d.PayeeAccountType },
}}

// ofPayee puts each of the words for a payee before each key.
func ofPayee(keys ...string) (synonyms []string) {
	for _, payee := range []string{"payee", "beneficiary", "supplier", "creditor"} {
		for _, key := range keys {
			synonyms = append(synonyms, payee+key)
		}
	}
	return synonyms
}

func detailNames() (names []string) {
	for _, d := range details {
		names = append(names, d.name)
	}
	return names
}

// detailLayout has, for each detail, its column or why that is in doubt.
type detailLayout [detailCount]struct {
	column int
	doubt  error
}

// detailLayoutOf finds the details' columns in a header. It fails only over one that --map names.
func (o Options) detailLayoutOf(header []string) (columns detailLayout, err error) {
	for i, d := range details {
		columns[i].column, columns[i].doubt = o.onlyColumn(d.name, o.detailCandidates(d, header), header)
		if _, mapped := o.Map[d.name]; mapped && columns[i].doubt != nil {
			return columns, columns[i].doubt
		}
	}
	return columns, nil
}

// detailCandidates are the columns that could supply a detail.
func (o Options) detailCandidates(d detail, header []string) []int {
	if wanted, mapped := o.Map[d.name]; mapped {
		return columnsCalled(wanted, header)
	}
	return positions(header, func(name string) bool { return d.isCalled(name) && !o.claims(name) })
}

func (d detail) isCalled(name string) bool {
	key := table.Key(name)
	return key == table.Key(d.name) || slices.Contains(d.synonyms, key)
}

// detailCell is what one row says of one detail: a text in its normal form, or why it has none.
type detailCell struct {
	// detail is an index into details.
	detail int
	text   string
	fault  error
}

// detailCells reads the details that a row fills.
func (f *File) detailCells(r table.Record, columns *detailLayout) (cells []detailCell) {
	for i, at := range columns {
		if at.doubt != nil {
			cells = append(cells, detailCell{detail: i, fault: at.doubt})
		}
		if at.column == noColumn {
			continue
		}
		name, text := details[i].name, f.table.Shown(r, at.column)
		fault := cmp.Or(table.CheckValue(name, text), r.CheckNotCovered(name, at.column))
		switch {
		case fault != nil:
			cells = append(cells, detailCell{detail: i, fault: fault})
		case table.HasExponent(text):
			cells = append(cells, detailCell{detail: i, fault: lostDigits(name, text)})
		case text != "":
			cells = append(cells, checkDetail(i, text))
		}
	}
	return cells
}

// checkDetail applies an order's own rule for the field.
func checkDetail(detail int, text string) detailCell {
	order := standIn()
	*details[detail].in(&order.Details) = text
	order, fault := order.NormalizeStored()
	return detailCell{detail: detail, text: *details[detail].in(&order.Details), fault: fault}
}

// isMapped reports whether --map names a detail's column.
func (f *File) isMapped(detail int) bool { return f.options.Map[details[detail].name] != "" }

// observeDetails notes which details a row has, and the first value of each that doesn't fit.
func (f *File) observeDetails(row int, cells []detailCell) {
	for _, cell := range cells {
		i := cell.detail
		f.filled[i] = true
		if cell.fault != nil && f.misfits[i] == nil && !f.isMapped(i) {
			f.misfits[i] = fmt.Errorf("row %d: %w", row, cell.fault)
		}
	}
}

// StrictDetails are all of a row's details, or the reason why one of them is not valid.
type StrictDetails struct {
	settlement.Details
	Err error
}

// readDetails gives a row's details without those that are left out, and with them. Its error makes the row invalid.
func (f *File) readDetails(cells []detailCell) (fitting settlement.Details, strict StrictDetails, err error) {
	for _, cell := range cells {
		i := cell.detail
		d := details[i]
		switch {
		case cell.fault != nil && f.isMapped(i):
			return fitting, strict, cell.fault
		case cell.fault != nil:
			advised := fmt.Errorf("%w; to leave that field out, pass --map %s=", cell.fault, d.name)
			strict.Err = cmp.Or(strict.Err, advised)
		case f.misfits[i] != nil:
			*d.in(&strict.Details) = cell.text
		default:
			*d.in(&strict.Details) = cell.text
			*d.in(&fitting) = cell.text
		}
	}
	return fitting, strict, nil
}

// LeftOut is a detail that no Row.Order has, since some of the file's values for it don't fit.
type LeftOut struct {
	Field string `json:"field"`
	// Why names the first such value.
	Why string `json:"why"`
}

// LeftOut lists those details, and a column called "metadata" that has only free text.
func (f *File) LeftOut() (leftOut []LeftOut) {
	for i, misfit := range f.misfits {
		if misfit != nil {
			leftOut = append(leftOut, LeftOut{Field: details[i].name, Why: misfit.Error()})
		}
	}
	return append(leftOut, f.metadataLeftOut()...)
}

// detailMapping lists the details that have a column, or that a pain.001 has.
func (f *File) detailMapping() (mapping []Column) {
	for i, d := range details {
		switch column := f.detailLayout[i].column; {
		case f.table != nil && column != noColumn:
			mapping = append(mapping, Column{Field: d.name, Column: f.table.Header.Cell(column)})
		case f.table == nil && f.filled[i]:
			mapping = append(mapping, Column{Field: d.name, Column: d.element})
		}
	}
	return mapping
}
