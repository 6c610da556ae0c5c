package api

import (
	"archive/zip"
	"io"
	"strings"
	"testing"
)

func TestUploadMayBeAZIPOfExportsWithAMap(t *testing.T) {
	r := newRig(t)
	r.expect(201, "", "POST /v1/orders", order("A", "P1", "2.50"))
	r.CloseAndDeliver()

	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	member, err := archive.Create("export.csv")
	r.Must(err)
	_, err = io.WriteString(member, "Rubrik;Belopp, netto\nA-1;-2,50\n")
	r.Must(err)
	r.Must(archive.Close())

	const route = "POST /v1/bank/statement?currency=BRL&map=description=Rubrik"
	r.expect(422, "Belopp, netto", route, packed.String())
	r.expect(422, "nor a saved map", route+"&map=giro", packed.String())
	r.expect(200, `"settled":[{"currency":"BRL"`, route+"&map=amount=Belopp,%20netto", packed.String())
}
