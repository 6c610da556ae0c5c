//go:build deploy

package deployment_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"example.com/settlebatch/internal/dev/sftptest"
	"example.com/settlebatch/internal/dev/testkit"
)

const (
	apiURL       = "http://127.0.0.1:8080"
	bankSchedule = "by-gateway"
)

// shop uses a deployment as its users would, whatever has started it.
type shop struct {
	t   *testing.T
	key string
	// command runs settlebatch with the login of the tables' owner, and gives what it printed.
	command func(args ...string) string
}

// newShop waits until serve is ready.
func newShop(t *testing.T, command func(args ...string) string) shop {
	t.Helper()
	created := command("keys", "create", "--name", "shop", "--role", "admin", "--json")
	awaitOK(t, apiURL+"/readyz")
	return shop{t: t, key: decode[struct{ Key string }](t, created).Key, command: command}
}

func awaitOK(t *testing.T, url string) {
	t.Helper()
	testkit.Eventually(t, url+" to answer 200", func() bool {
		response, err := http.Get(url)
		if err != nil {
			return false
		}
		must(t, response.Body.Close())
		return response.StatusCode == http.StatusOK
	})
}

func (s shop) call(method, path, body string) []byte {
	s.t.Helper()
	request, err := http.NewRequest(method, apiURL+path, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	answer, err := io.ReadAll(response.Body)
	must(s.t, err)
	must(s.t, response.Body.Close())
	if response.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer
}

// uploadAndExport uploads a file of orders, and finds it in an export, for which serve needs a temporary folder.
func (s shop) uploadAndExport() {
	s.t.Helper()
	s.call("POST", "/v1/runs?name=orders.csv&hold=true", "id,payer,payee,amount,currency\nUPLOADED,UP,Ana,7.25,EUR\n")

	workbook, err := excelize.OpenReader(bytes.NewReader(s.call("GET", "/v1/export?format=xlsx&from="+yesterday(), "")))
	must(s.t, err)
	rows, err := workbook.GetRows("orders")
	must(s.t, err)
	isOurs := func(row []string) bool { return slices.Contains(row, "UPLOADED") && slices.Contains(row, "7.25") }
	if !slices.ContainsFunc(rows, isOurs) {
		s.t.Fatalf("the export lacks the uploaded order: %q", rows)
	}
}

func yesterday() string { return time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly) }

// pay submits an order, closes its window, and waits until its batch has been delivered.
func (s shop) pay(payer, schedule string) {
	s.t.Helper()
	const order = `{"id":"E1","payer":%q,"payee":"Ben","amount":"1500.25","currency":"EUR","schedule":%q}`
	s.call("POST", "/v1/orders", fmt.Sprintf(order, payer, schedule))
	s.command("close", "--schedule", schedule, "--reason", "a test")
	testkit.Eventually(s.t, "the receipt of "+payer+"-1", func() bool {
		batch := decode[struct{ Status string }](s.t, string(s.call("GET", "/v1/batches/"+payer+"-1", "")))
		return batch.Status == "CONSUMED"
	})
}

func (s shop) checkPayment(file string) {
	s.t.Helper()
	if !strings.Contains(file, "E1") || !strings.Contains(file, "1500.25") {
		s.t.Fatalf("the file lacks the order:\n%s", file)
	}
}

// payByFolder has consume write a file in out. Only a user of the given group may read it, and take it.
func (s shop) payByFolder(out string, group int) {
	s.t.Helper()
	s.pay("FOLDER", "default")
	file := filepath.Join(out, "FOLDER-1.csv")

	const otherUser = 4242
	read := exec.Command("cat", file)
	read.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: otherUser, Gid: otherUser}}
	if _, err := try(read); err == nil {
		s.t.Error("a user outside the group can read the file")
	}

	taken := openFolder(s.t)
	must(s.t, os.Chown(taken, otherUser, otherUser))
	uploader := &syscall.Credential{Uid: otherUser, Gid: otherUser, Groups: []uint32{uint32(group)}}
	move := exec.Command("sh", "-c", `mv "$1" "$2" && cat "$2"/*`, "-", file, taken)
	move.SysProcAttr = &syscall.SysProcAttr{Credential: uploader}
	s.checkPayment(output(s.t, move))
}

// payByGateway has the gateway upload a file.
func (s shop) payByGateway(bank *sftptest.Bank) {
	s.t.Helper()
	s.pay("GATEWAY", bankSchedule)
	files := bank.Take()
	if len(files) != 1 {
		s.t.Fatalf("the bank has %d files, want 1", len(files))
	}
	s.checkPayment(files[0].Content)
}
