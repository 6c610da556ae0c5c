//go:build crashpoints

package rolling

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func onABookWithRails(t *testing.T, binary string) {
	for name, test := range map[string]func(site){
		"it closes what it gets right, and is refused an order with details": closeWithDetails,
		"it is refused a close that has a paying group":                      closeWithPayingGroup,
		"it closes nothing for SEPA, and its unfit order costs no file":      intakeAndCloseForSEPA,
		"its consumer reads a message with every new field":                  consumeNewMessage,
		"its consumer writes no batch that another group pays":               consumeGatewaysBatch,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			noRequiredGroup := func(s *book.Settings) { s.RequiredGroups = nil }
			s := site{Fixture: booktest.New(t, noRequiredGroup), t: t, binary: binary}
			payer := settlement.Party{Name: "Acme GmbH", Account: "DE89370400440532013000", Town: "Bonn", Country: "DE"}
			s.Must(store.SaveParticipants(t.Context(), s.Pool, []store.Participant{{Code: "A", Party: payer}}))
			test(s)
		})
	}
}

// consume starts the released consumer, and returns its folder and the file that has its log.
func (s site) consume() (folder, logPath string) {
	folder, logPath = s.t.TempDir(), filepath.Join(s.t.TempDir(), "log")
	log, err := os.Create(logPath)
	s.Must(err)
	cmd := s.command("consume", "--out", folder, "--group", testkit.Name(s.t, "files"), "--from", "earliest")
	cmd.Stderr = log
	s.Must(cmd.Start())
	s.t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test's context has killed it.
		s.Must(log.Close())
	})
	return folder, logPath
}

func (s site) setSchedule(format, payingGroup string) {
	schedule := booktest.Rare("default")
	schedule.Format, schedule.PayingGroup = format, payingGroup
	s.Must(scheduler.Record(s.t.Context(), s.Pool, []scheduler.Definition{schedule}))
}

func order(id string, details settlement.Details) settlement.Order {
	return settlement.Order{
		Payer: "A", ID: id, Payee: "Ana", Amount: settlement.Money{Minor: 100, Currency: "EUR"},
		PayeeAccount: "NL91ABNA0417164300", Details: details,
	}
}

const whereOrdersAre = "select id, batch_id from settlement.orders order by id"

func closeWithDetails(s site) {
	s.Submit(order("plain", settlement.Details{}))
	s.succeeds("close", "--reason", "testing")
	s.Submit(order("salary", settlement.Details{Purpose: "SALA"}))
	s.isRefusedAClose("upgrade it")
	s.Expect("plain A-1, salary null", whereOrdersAre)

	s.Close()
	if got := s.Batches()[1].Orders[0].Purpose; got != "SALA" {
		s.t.Errorf("today's close gave the purpose %q", got)
	}
}

func closeWithPayingGroup(s site) {
	s.setSchedule("", "mybank")
	s.Submit(order("1", settlement.Details{}))
	s.isRefusedAClose("upgrade it")
	s.Expect("1 null", whereOrdersAre)
}

func intakeAndCloseForSEPA(s site) {
	s.setSchedule("sepa", "")
	file := filepath.Join(s.t.TempDir(), "orders.csv")
	s.Must(os.WriteFile(file, []byte("id,payer,payee,amount,currency,payee_account\n"+
		"fit,A,Ana,1.00,EUR,NL91ABNA0417164300\n"+
		"unfit,A,Ana,1.00,USD,NL91ABNA0417164300\n"), 0o600))
	s.succeeds("import", file)
	s.isRefusedAClose("sepa")

	s.Close()
	s.Expect("fit PUBLISHED, unfit HELD", "select id, status from settlement.orders order by id")
}

func consumeNewMessage(s site) {
	s.setSchedule("sepa", "")
	s.Submit(order("1", settlement.Details{
		PayeeStreet: "Dam 1", PayeePostcode: "1012", PayeeTown: "Amsterdam", PayeeCountry: "NL",
		CreditorReference: "RF18539007547034", Purpose: "SUPP", PayeeAccountType: settlement.Savings,
	}))
	s.Close()
	folder, _ := s.consume()
	testkit.Eventually(s.t, "the file of batch A-1", func() bool {
		file, err := os.ReadFile(filepath.Join(folder, "A-1.csv"))
		return err == nil && strings.Contains(string(file), "A-1,1,1,A,Ana,1.00,EUR")
	})
}

func consumeGatewaysBatch(s site) {
	s.setSchedule("", "mybank")
	s.Submit(order("1", settlement.Details{}))
	s.Close()
	folder, logPath := s.consume()
	testkit.Eventually(s.t, "the database to refuse the batch", func() bool {
		log, err := os.ReadFile(logPath)
		return err == nil && strings.Contains(string(log), "another group's to pay")
	})
	if _, err := os.Stat(filepath.Join(folder, "A-1.csv")); !os.IsNotExist(err) {
		s.t.Errorf("the folder has the gateway's batch: %v", err)
	}
}
