//go:build crashpoints

package main

import (
	"net/http"
	"testing"

	"golang.org/x/crypto/ssh"

	"example.com/settlebatch/internal/dev/sftptest"
	"example.com/settlebatch/internal/store"
)

func TestGatewayCommandStopsAtAChangedHostKey(t *testing.T) {
	r := newGatewayRig(t)
	// The test's PostgreSQL fails another of doctor's checks.
	r.sh.expect(exitNeedsPerson, "ok    bank acme lets us in", "doctor", "--bank", "acme")
	r.bank.ChangeHostKeys()
	r.pay(1, "only")
	fingerprint := ssh.FingerprintSHA256(r.bank.HostKeys[0])
	r.sh.expect(exitFailed, fingerprint, "gateway", "--bank", "acme")
	r.sh.expect(exitNeedsPerson, fingerprint, "status")
	r.sh.expect(exitNeedsPerson, fingerprint, "doctor", "--bank", "acme")
	if names, files := r.bank.Names(sftptest.UploadDir), r.bank.Take(); len(names)+len(files) > 0 {
		t.Fatalf("the server got %v and %v", names, files)
	}
}

func TestGatewayCommandsTellAPersonWhatToDoNext(t *testing.T) {
	r := newGatewayRig(t, "download_dir: out", "stable_for: 0s", "poll_every: 50ms", "deadline: 1s")
	r.pay(2, "only")
	r.sh.expect(0, "will not upload batch P0-1", "gateway", "by-hand", "P0-1", "--out", t.TempDir(), "--reason", "r")
	r.bank.Offer("news.txt", "Dear customer")
	address := r.sh.freeAddress()
	r.sh.start("gateway", "--bank", "acme", "--metrics-listen", address)
	r.sh.awaitPage(http.DefaultClient, "http://"+address+"/metrics", `outcome="done"} 1`)
	r.sh.awaitPage(http.DefaultClient, "http://"+address+"/healthz", "")
	r.Await("unreadable", "select state from settlement.gateway_files")
	r.Await("1", "select count(*) from "+store.LateUploads)

	r.sh.expect(exitNeedsPerson, "run `settlebatch gateway resend P0-1 --reason", "gateway", "list")
	reader := newReader(r.sh, r.Fixture)
	reader.expectSame("uploads", "/v1/gateway/uploads", exitNeedsPerson, "gateway", "list")
	reader.expectSame("files", "/v1/gateway/files", exitNeedsPerson, "gateway", "list")
	r.sh.expect(exitNeedsPerson, "1 upload is late for the deadline of bank acme", "status")
	r.sh.expect(exitFailed, "on record as delivered", "gateway", "resend", "P1-1", "--reason", "r")
	r.sh.expect(exitFailed, "`settlebatch gateway list` shows the numbers", "gateway", "retry", "9")
	r.sh.expect(0, "Dismissed news.txt", "gateway", "dismiss", "1", "--reason", "r")
	r.sh.expect(0, "on record as delivered", "gateway", "arrived", "p0-1", "--reason", "r")
	r.sh.expect(0, "The banks have every batch", "gateway", "list")
	if copies := r.copiesAtBank(); len(copies) != 1 || copies["P1-1"] != 1 {
		t.Fatalf("the bank has %v", copies)
	}
}
