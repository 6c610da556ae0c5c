//go:build crashpoints

package main

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/settlebatch/internal/access/keys"
)

func TestGatewayAnswersAreApprovedByTheirIDs(t *testing.T) {
	r := newGatewayRig(t)
	r.pay(1, "only")
	r.Exec(`update settlement.settings set settings = settings || '{"four_eyes": true}'`)
	withKey := func(name string) *shell {
		_, secret, err := keys.Create(t.Context(), r.Pool, keys.Key{Name: name, Role: keys.Operator})
		r.Must(err)
		return r.sh.with("SETTLEBATCH_API_KEY=" + secret)
	}
	ana, ben := withKey("ana"), withKey("ben")
	ask := func(args ...string) (id string) {
		ana.expect(exitNeedsPerson, "approvals approve", append(append([]string{"gateway"}, args...), "--reason=r")...)
		return r.Text("select id from settlement.approval_requests order by number desc limit 1")
	}

	folder := t.TempDir()
	ben.expect(0, "Wrote "+folder, "approvals", "approve", ask("by-hand", "P0-1", "--out", folder))
	if files, err := os.ReadDir(folder); err != nil || len(files) != 1 || filepath.Ext(files[0].Name()) != ".csv" {
		t.Fatalf("the folder has %v: %v", files, err)
	}

	// One answer ends the request for the other.
	arrived := ask("arrived", "P0-1")
	ben.expect(0, "once more", "approvals", "approve", ask("resend", "P0-1"))
	ben.expect(0, "0 requests waiting", "approvals", "list")
	ben.expect(exitFailed, "lapsed: the upload", "approvals", "approve", arrived)
	r.Expect("waiting", "select state from settlement.gateway_uploads")

	ben.expect(0, "Wrote", "approvals", "approve", ask("by-hand", "P0-1", "--out", t.TempDir()))
	ben.expect(0, "on record as delivered", "approvals", "approve", ask("arrived", "P0-1"))
	r.Expect("delivered", "select state from settlement.gateway_uploads")

	r.Exec(`
		insert into settlement.gateway_files (consumer_group, name, listed_as, kept_as, state)
		select consumer_group, 'news.txt', '13 bytes', 'kept', 'unreadable' from settlement.gateways`)
	dismissal := ask("dismiss", "1")
	ben.expect(0, "", "gateway", "retry", "1")
	ben.expect(0, "lapsed: the file", "approvals", "show", dismissal)
	r.Exec("update settlement.gateway_files set state = 'unreadable'")
	ben.expect(0, "Dismissed news.txt", "approvals", "approve", ask("dismiss", "1"))
	r.Expect("dismissed", "select state from settlement.gateway_files")
}
