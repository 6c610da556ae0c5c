package api

import (
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/export"
)

// The headers that say what an export of orders has.
const (
	rowsHeader        = "Settlebatch-Rows"
	finalHeader       = "Settlebatch-Final"
	balancedHeader    = "Settlebatch-Balanced"
	differencesHeader = "Settlebatch-Differences"
)

func (s *server) addExportRoutes() {
	slots := fair.New(downloadSlots)
	addRoute(s, route{
		id:      "export-orders",
		pattern: "GET /v1/export",
		summary: "Every order of a range of days, with its outcome, as CSV or XLSX",
	}, func(ctx context.Context, caller ops.Caller, in *exportQuery) (sender, error) {
		return s.exportOrders(ctx, caller, in, slots)
	})
	header := func(kind, description string) *huma.Param {
		return &huma.Param{Description: description, Schema: &huma.Schema{Type: kind}}
	}
	s.documentDownload("/v1/export").Headers = map[string]*huma.Param{
		rowsHeader:        header(huma.TypeInteger, "How many rows the file has, without its header."),
		finalHeader:       header(huma.TypeBoolean, "Whether the proof of these days is final."),
		balancedHeader:    header(huma.TypeBoolean, "Whether that proof balances."),
		differencesHeader: header(huma.TypeInteger, "How many of the file's totals are not the proof's."),
	}
	responses := s.huma.OpenAPI().Paths["/v1/export"].Get.Responses
	responses["409"] = &huma.Response{
		Description: "The orders don't add up to the proof.", Content: responses["422"].Content,
	}
}

type exportQuery struct {
	PeriodQuery
	Payers []string `query:"payer,explode" doc:"Only this payer. Repeat it for more."`
	Format string   `query:"format" enum:"csv,xlsx" default:"csv"`

	AllowDifferences bool `query:"allow_differences" doc:"Send the file even if its totals are not the proof's."`
	slowAnswer
}

func (s *server) exportOrders(
	ctx context.Context, caller ops.Caller, in *exportQuery, slots *fair.Slots,
) (sender, error) {
	query := export.OrderQuery{
		Period: in.period(), Payers: in.Payers, Format: export.Format(in.Format), AllowDifferences: in.AllowDifferences,
	}
	var summary export.OrderSummary
	file, err := prepareDownload(ctx, slots, caller, query.Format, func(w io.Writer) (err error) {
		summary, err = s.ops.ExportOrders(ctx, caller, query, w)
		return err
	})
	if err != nil {
		return nil, err
	}
	return func(answer huma.Context) {
		answer.SetHeader(rowsHeader, strconv.FormatInt(summary.Rows, 10))
		answer.SetHeader(finalHeader, strconv.FormatBool(summary.Final))
		answer.SetHeader(balancedHeader, strconv.FormatBool(summary.Balanced))
		answer.SetHeader(differencesHeader, strconv.Itoa(len(summary.Differences)))
		file.send(answer, "orders-"+strings.ReplaceAll(summary.BusinessDate, "/", "-to-"))
	}, nil
}
