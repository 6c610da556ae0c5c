package console

import (
	"bytes"
	"net/http"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/proof"
)

var proofRoutes = []route{
	{"GET /proof", keys.Inspect, visit.proof},
}

// maxPositionRows is how many net positions the page shows. The download has them all.
const maxPositionRows = 500

type proofPage struct {
	proof.Report
	FirstPositions []proof.Position
}

func (v visit) proof() error {
	report, err := v.ops.Proof(v.Context(), v.caller, v.FormValue("date"))
	if err != nil {
		return err
	}
	if v.Form.Has("download") {
		return v.downloadProof(report, v.FormValue("download"))
	}
	data := proofPage{Report: report, FirstPositions: firstOf(report.Positions, maxPositionRows)}
	return v.show("proof.html", "Proof of "+report.BusinessDate, data)
}

// downloadProof sends the whole proof for "xlsx", and one section of it for a name such as "closing.csv".
func (v visit) downloadProof(report proof.Report, wanted string) error {
	sections, err := report.Sections()
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if wanted == "xlsx" {
		if err := proof.WriteXLSX(&file, sections); err != nil {
			return err
		}
		v.sendFile("proof-"+report.BusinessDate+".xlsx", xlsxType, &file)
		return nil
	}
	for _, section := range sections {
		if wanted != section.Name+".csv" {
			continue
		}
		if err := section.WriteCSV(&file); err != nil {
			return err
		}
		v.sendFile(section.Name+"-"+report.BusinessDate+".csv", csvType, &file)
		return nil
	}
	return refuse(http.StatusNotFound, "There is no such download.")
}
