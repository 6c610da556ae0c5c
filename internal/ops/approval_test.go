package ops_test

import (
	"fmt"
	"testing"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/settlement/book"
)

const orderStatus = "select status from settlement.orders"

// askedToRelease has a held order that ana has asked to release, and ben who could approve that.
func askedToRelease(t *testing.T) (r *rig, ana, ben ops.Caller) {
	r = newRig(t, fourEyes)
	r.holdOrder()
	ana, ben = r.key("ana", keys.Operator), r.key("ben", keys.Operator)
	r.expectKind(ops.NeedsApproval, r.change(ana, book.Release))
	return r, ana, ben
}

func TestRequestForApprovalLastsAlmostADay(t *testing.T) {
	r, _, ben := askedToRelease(t)
	r.Exec("update settlement.approvals set asked_at = asked_at - interval '23 hours 50 minutes'")
	r.Must(r.change(ben, book.Release))
	r.Expect("PENDING", orderStatus)
	r.Expect("key:ana approval.ask, key:ben approval.give, key:ben order.release",
		"select actor, action from settlement.audit where actor like 'key:%' order by id")
}

func TestRequestForApprovalLapses(t *testing.T) {
	for name, sql := range map[string]string{
		"after a day":          "update settlement.approvals set asked_at = asked_at - interval '24 hours 1 second'",
		"with its key revoked": "update settlement.api_keys set revoked_at = now() where name = 'ana'",
		"with its key expired": "update settlement.api_keys set expires_at = now() - interval '1s' where name = 'ana'",
	} {
		t.Run(name, func(t *testing.T) {
			r, _, ben := askedToRelease(t)
			r.Exec(sql)
			overview, err := r.service.Overview(r.ctx, ben)
			r.Must(err)
			if len(overview.Approvals) != 0 {
				t.Errorf("still shown as waiting: %v", overview.Approvals)
			}
			r.expectKind(ops.NeedsApproval, r.change(ben, book.Release))
			r.Expect("HELD", orderStatus)
			r.Expect("key:ben", "select actor from settlement.approvals")
		})
	}
}

func TestRequestForApprovalLapsesWhenItsOrderChanges(t *testing.T) {
	r, ana, _ := askedToRelease(t)
	r.Expect("1", "select count(*) from settlement.approvals")
	r.Must(r.change(ana, book.Cancel))
	r.Expect("0", "select count(*) from settlement.approvals")
}

func TestReleaseNeedsApprovalFromOneCentAboveTheLimit(t *testing.T) {
	r := newRig(t, fourEyes, func(s *book.Settings) { s.ReleaseAbove = "10.00" })
	r.Submit(booktest.Order("A", "at", 1000), booktest.Order("A", "above", 1001))
	r.Must(r.Do(book.Hold, "A", "at"))
	r.Must(r.Do(book.Hold, "A", "above"))

	r.Must(r.Do(book.Release, "A", "at"))
	r.expectKind(ops.NeedsApproval, r.Do(book.Release, "A", "above"))
	r.Expect("above HELD, at PENDING", "select id, status from settlement.orders order by id")
}

func TestNobodyApprovesTheirOwnRequest(t *testing.T) {
	r, ana, _ := askedToRelease(t)
	r.expectKind(ops.NeedsApproval, r.change(ana, book.Release))
	r.Expect("HELD", orderStatus)
}

func TestApprovalOfADeliveryIsForOneFolderGroupAndFormatAndIsUsedOnce(t *testing.T) {
	r := newRig(t, fourEyes)
	r.makeBatch()
	ana, ben := r.key("ana", keys.Operator), r.key("ben", keys.Operator)
	asked := r.delivery()
	r.expectKind(ops.NeedsApproval, r.deliver(ana, asked))

	otherFolder, otherGroup, otherFormat := asked, asked, asked
	otherFolder.Out = t.TempDir()
	otherGroup.Group = consumer.DefaultGroup
	otherFormat.Format = rail.Names()[1]
	for _, other := range []ops.Delivery{otherFolder, otherGroup, otherFormat} {
		r.expectKind(ops.NeedsApproval, r.deliver(ben, other))
		r.expectFiles(0, other.Out)
	}

	r.Must(r.deliver(ben, asked))
	r.expectFiles(1, asked.Out)
	r.expectKind(ops.NeedsApproval, r.deliver(ben, asked))
}

func TestApprovalOfAResolutionIsForOneOutcome(t *testing.T) {
	r := newRig(t, fourEyes)
	r.makeBatch()
	r.MarkDelivered("A-1")
	file := r.csv("batch_id,order_id,status,amount\nA-1,1,settled,9\n")
	report, err := ops.ParseStatusReport(file, bankfile.Options{})
	r.Must(err)
	_, err = r.service.ReadBankFiles(r.ctx, r.shell, ops.BankFiles{Files: []bankfile.File{report}})
	r.Must(err)
	resolve := func(caller ops.Caller, as string) error {
		_, err := r.service.ResolveBreaks(r.ctx, caller, ops.Resolution{IDs: []int64{1}, As: as, Reason: "why"})
		return err
	}
	ana, ben := r.key("ana", keys.Operator), r.key("ben", keys.Operator)

	r.expectKind(ops.UnknownKey, resolve(r.shell, "settled"))
	r.expectKind(ops.NeedsApproval, resolve(ana, "settled"))
	r.expectKind(ops.NeedsApproval, resolve(ben, "rejected"))
	r.Expect("CONSUMED", orderStatus)
	r.Must(resolve(ben, "settled"))
	r.Expect("SETTLED", orderStatus)
	r.Expect("key:ben break:1 SETTLED",
		"select actor, subject, detail ->> 'as' from settlement.audit where action = 'break.resolve'")
}

func TestApprovalOfAThousandBreaksIsForExactlyThose(t *testing.T) {
	r := newRig(t, fourEyes)
	file := "batch_id,status\n"
	var ids []int64
	for id := int64(1); id <= 1000; id++ {
		file += fmt.Sprintf("UNKNOWN-%d,settled\n", id)
		ids = append(ids, id)
	}
	report, err := ops.ParseStatusReport(r.csv(file), bankfile.Options{})
	r.Must(err)
	_, err = r.service.ReadBankFiles(r.ctx, r.shell, ops.BankFiles{Files: []bankfile.File{report}})
	r.Must(err)
	resolve := func(caller ops.Caller, ids []int64) error {
		_, err := r.service.ResolveBreaks(r.ctx, caller, ops.Resolution{IDs: ids, Reason: "not ours"})
		return err
	}
	ana, ben := r.key("ana", keys.Operator), r.key("ben", keys.Operator)

	r.expectKind(ops.NeedsApproval, resolve(ana, ids))
	r.expectKind(ops.NeedsApproval, resolve(ben, ids[:999]))
	r.Must(resolve(ben, ids))
	r.Expect("1000", "select count(resolved_at) from settlement.breaks")
}

func TestShellNeedsAKeyOnlyWhereFourEyesApply(t *testing.T) {
	r := newRig(t, fourEyes)
	withKey := func(secret string) ops.Caller {
		return ops.ShellUser("sam", func() (string, error) { return secret, nil })
	}
	r.holdOrder()
	r.expectKind(ops.UnknownKey, r.change(r.shell, book.Release))
	r.expectKind(ops.UnknownKey, r.change(r.shell, book.Requeue))
	r.expectKind(ops.UnknownKey, r.deliver(r.shell, r.delivery()))
	r.expectKind(ops.Forbidden, r.change(withKey(r.secret("books", keys.Auditor)), book.Release))
	r.expectKind(ops.Forbidden, r.change(withKey(r.secret("other", keys.Operator, "B")), book.Release))
	// To bear a key's name must not let the shell's own rights stand in for the key's.
	credited, err := r.service.CreditToKey(r.ctx, withKey(r.secret("of-b", keys.Operator, "B")))
	r.Must(err)
	r.expectKind(ops.Forbidden, r.change(credited, book.Release))
	r.expectKind(ops.NeedsApproval, r.change(withKey(r.secret("ana", keys.Operator)), book.Release))
	r.Expect("key:ana", "select actor from settlement.approvals")

	r.Must(r.change(r.shell, book.Cancel))
	r.Expect("sam", "select actor from settlement.audit where action = 'order.cancel'")
}
