package lookup_test

import (
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/lookup"
)

func TestBatchShowsTheChargeOnItsLumpSum(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Submit(booktest.Order("A", "x", 1000), booktest.Order("A", "y", 2000))
	f.CloseAndDeliver()
	f.ReadFromBank(`
		<Document><BkToCstmrDbtCdtNtfctn><Ntfctn><Ntry>
			<Amt Ccy="BRL">30.70</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts>
			<Chrgs><Amt Ccy="BRL">0.70</Amt></Chrgs>
			<NtryDtls><Btch><PmtInfId>A-1</PmtInfId></Btch></NtryDtls>
		</Ntry></Ntfctn></BkToCstmrDbtCdtNtfctn></Document>`)
	batch, err := lookup.FindBatch(t.Context(), f.Pool, "a-1")
	f.Must(err)
	if batch.Charges != "BRL 0.70" || batch.SettledOrders != 2 {
		t.Fatalf("got %+v", batch)
	}
}
