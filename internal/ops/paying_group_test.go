package ops_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func requiring(groups ...string) func(*book.Settings) {
	return func(s *book.Settings) { s.RequiredGroups = groups }
}

// setSchedule stores the schedule "default" with these settings. It must need no confirmation.
func (r *rig) setSchedule(settings string) ops.Migrated {
	r.t.Helper()
	service := r.serviceWith(defaultSchedule("timezone: UTC" + settings))
	migrated, err := service.Migrate(r.ctx, r.shell, ops.Migration{SkipTopics: true})
	r.Must(err)
	return migrated
}

// publishFor gives the payer a first batch that is PUBLISHED.
func (r *rig) publishFor(payer string) {
	r.Submit(booktest.Order(payer, "1", 100))
	r.CloseOffline()
	r.Exec("update settlement.batch_states set published_at = now(), sent_at = now() where published_at is null")
}

// confirm records a group's receipt for a batch of publishFor.
func (r *rig) confirm(batchID, group string) {
	r.t.Helper()
	receipt := settlement.Receipt{
		Source: "default", BatchID: batchID, Group: group, Outcome: settlement.Done, Count: 1, Total: "1.00",
		SHA256: r.Text("select sha256 from settlement.batches where id = $1", batchID),
	}
	r.Must(postgres.InTx(r.ctx, r.Pool, func(tx pgx.Tx) error {
		_, err := store.RecordReceipts(r.ctx, tx, []settlement.Receipt{receipt}, store.FromTopic)
		return err
	}))
}

func (r *rig) addFolder(group string) {
	r.Exec(`
		insert into settlement_consumer.folders (consumer_group, source, folder_id, last_path)
		values ($1, 'default', $1, '/out')`, group)
}

func (r *rig) expectStatuses(want string) {
	r.t.Helper()
	r.Expect(want, "select id, status from settlement.batches order by id")
}

// expectOwing checks which groups each stuck batch lacks a receipt from.
func (r *rig) expectOwing(want string) {
	r.t.Helper()
	stuck, err := store.FindStuckBatches(r.ctx, r.Pool, store.StuckQuery{Limit: 100})
	r.Must(err)
	var got []string
	for _, batch := range stuck {
		got = append(got, fmt.Sprint(batch.ID, batch.Silent))
	}
	if strings.Join(got, " ") != want {
		r.t.Fatalf("the stuck batches wait for %v, want %s", got, want)
	}
}

func TestEachBatchWaitsForWhoeverWasToPayItAtItsClose(t *testing.T) {
	for name, listed := range map[string][]string{
		"the default folder":         {"settlement-files", "ledger"},
		"a folder with its own name": {"files", "ledger"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, requiring(listed...))
			folder := listed[0]
			if folder == "files" {
				r.addFolder(folder)
			}
			r.publishFor("A")
			r.setSchedule(", paying_group: gw1")
			r.publishFor("B")
			// A gateway that is put on the list as well changes nothing.
			r.setSchedule(", paying_group: gw2, required_groups: [" + folder + ", ledger, gw1, gw2]")
			r.publishFor("C")
			r.setSchedule(", required_groups: [" + folder + ", ledger, gw1, gw2]")
			r.publishFor("D")
			r.expectOwing(fmt.Sprintf("A-1[%[1]s ledger] B-1[ledger gw1] C-1[ledger gw2] D-1[%[1]s ledger]", folder))

			for _, id := range []string{"A-1", "B-1", "C-1", "D-1"} {
				r.confirm(id, "ledger")
				r.confirm(id, "gw2")
			}
			r.confirm("B-1", folder)
			r.expectStatuses("A-1 PUBLISHED, B-1 PUBLISHED, C-1 CONSUMED, D-1 PUBLISHED")
			r.confirm("A-1", folder)
			r.confirm("B-1", "gw1")
			r.confirm("D-1", folder)
			r.expectStatuses("A-1 CONSUMED, B-1 CONSUMED, C-1 CONSUMED, D-1 CONSUMED")
			if missed := r.setSchedule("").Missed; len(missed) > 0 {
				t.Errorf("no group has missed a batch, but: %v", missed)
			}
		})
	}
}

func TestRejectionProvesNothingUntilThePayingGroupHasConfirmed(t *testing.T) {
	r := newRig(t, requiring())
	r.publishFor("OLD")
	r.setSchedule(", paying_group: gateway")
	r.publishFor("A")
	r.publishFor("B")
	r.confirm("B-1", "gateway")
	r.expectOwing("A-1[gateway]")
	r.ReadFromBank(rejection + "B-1,1,RJCT\nOLD-1,1,RJCT\n")
	r.Must(r.Do(book.Requeue, "OLD", "1"))
	r.Must(r.Do(book.Requeue, "B", "1"))
	if err := r.Do(book.Requeue, "A", "1"); err == nil {
		t.Fatal("an order was requeued although the gateway may yet upload its first attempt")
	}
}

func TestSchedulesOwnListReplacesTheBooks(t *testing.T) {
	r := newRig(t, requiring("files", "ledger"))
	r.publishFor("A")
	r.confirm("A-1", "files")
	onlyFiles := r.serviceWith(defaultSchedule("timezone: UTC, required_groups: [files]"))
	_, err := onlyFiles.Migrate(r.ctx, r.shell, ops.Migration{SkipTopics: true, Confirm: true})
	r.Must(err)
	r.expectStatuses("A-1 CONSUMED")
	r.Expect(`["files"]`, `
		select detail #> '{after,0,required_groups}' from settlement.audit where action = 'schedules.change'`)
	r.Expect(`["files"]`, `
		select state #> '{schedules,0,required_groups}' from settlement.settings_history order by n desc limit 1`)

	r.setSchedule(", required_groups: []")
	r.publishFor("B")
	r.expectOwing("")

	missed := fmt.Sprint(r.setSchedule("").Missed)
	const want = "ledger has not confirmed 1 batch that became CONSUMED while it was not required: A-1"
	if !strings.Contains(missed, want) {
		t.Errorf("missed batches: %s", missed)
	}
	r.expectOwing("B-1[files ledger]")
}

func TestListsThatChangeTogetherConfirmNothingHalfWay(t *testing.T) {
	r := newRig(t, requiring("files"))
	r.setSchedule(", required_groups: [files, ledger]")
	r.publishFor("A")
	r.confirm("A-1", "files")
	r.Must(r.migrateWithoutTopics(r.serviceWith(
		"reconcile: {required_groups: [files, ledger]}\n" + defaultSchedule("timezone: UTC"))))
	r.expectOwing("A-1[ledger]")
}

func TestMoveToAGatewayWarnsOfAFolderThatTheBookCanNotStop(t *testing.T) {
	r := newRig(t, requiring("settlement-files"))
	r.deliverBatch()
	warnings := fmt.Sprint(r.setSchedule(", paying_group: gateway").Warnings)
	for _, want := range []string{"settlement-files has a database of its own", "gateway will pay the next batches"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("no %q in %s", want, warnings)
		}
	}
}

func TestGatewaysBatchIsNeverDeliveredByHand(t *testing.T) {
	r := newRig(t, requiring("files"))
	r.setSchedule(", paying_group: gateway")
	r.makeBatch()
	for _, group := range []string{"files", "settlement-files", "gateway"} {
		delivery := r.delivery()
		delivery.Group, delivery.Skipped = group, true
		if err := r.deliver(r.shell, delivery); !strings.Contains(fmt.Sprint(err), "only group gateway may pay") {
			t.Errorf("to group %s: %v", group, err)
		}
		r.expectFiles(0, delivery.Out)
	}
	r.Expect("0 0", "select count(*), (select count(*) from settlement_consumer.folders) as n from settlement.receipts")
}

func TestGatewaysGroupGetsNoFolder(t *testing.T) {
	r := newRig(t, requiring("gateway"))
	r.Exec("insert into settlement.gateways (consumer_group, bank, deadline_within) values ('gateway', 'b', '1h')")
	r.makeBatch()
	r.expectKind(ops.Refused, r.deliver(r.shell, r.delivery()))
	_, err := r.service.FileConsumer(r.ctx, r.shell, ops.Consuming{Out: t.TempDir(), Group: "gateway"})
	r.expectKind(ops.Refused, err)
}

// The statements do what those of release 8c8e468 would.
func TestFirstReleaseCanNotWipeASchedulesRail(t *testing.T) {
	r := newRig(t)
	const wipe = `update settlement.schedules
		set definition = definition - array['paying_group', 'required_groups', 'format']`
	for _, settings := range []string{", paying_group: gateway", ", required_groups: []", ", format: sepa"} {
		service := r.serviceWith(defaultSchedule("timezone: UTC" + settings))
		_, err := service.Migrate(r.ctx, r.shell, ops.Migration{SkipTopics: true, Confirm: true})
		r.Must(err)
		for _, statement := range []string{wipe, "delete from settlement.schedules"} {
			if _, err := r.Pool.Exec(r.ctx, statement); !strings.Contains(fmt.Sprint(err), "upgrade it") {
				t.Fatalf("with%s, %s: %v", settings, statement, err)
			}
		}
	}
	r.setSchedule(", format: csv")
	r.Exec(wipe)
}

func TestDatabaseStopsAFolderThatKnowsNothingOfPayingGroups(t *testing.T) {
	r := newRig(t, requiring("files"))
	r.addFolder("files")
	r.publishFor("A")
	r.setSchedule(", paying_group: gateway")
	r.publishFor("B")
	stage := func(group, batchID string) error {
		return postgres.InTx(r.ctx, r.Pool, func(tx pgx.Tx) error {
			_, err := tx.Exec(r.ctx, `
				insert into settlement_consumer.inbox (consumer_group, source, batch_id, sha256, owner)
				select $1, source, id, sha256, 'old' from settlement.batches where id = $2`, group, batchID)
			r.Must(err)
			_, err = tx.Exec(r.ctx, `
				update settlement_consumer.inbox set staged = 'name' where consumer_group = $1 and batch_id = $2`,
				group, batchID)
			r.Must(err) // Only a failure of the commit makes that release go on to the next batch.
			return nil
		})
	}
	expectRefusal := func(batchID string) {
		t.Helper()
		if err := stage("files", batchID); !strings.Contains(fmt.Sprint(err), "another group's to pay") {
			t.Fatalf("%s: %v", batchID, err)
		}
	}
	expectRefusal("B-1")
	r.Must(stage("gateway", "B-1"))
	facts, err := store.ReadLetterFacts(r.ctx, r.Pool, []store.DeadLetter{
		{Source: "default", BatchID: "B-1", Group: "files"},
		{Source: "default", BatchID: "B-1", Group: "gateway"},
		{Source: "default", BatchID: "B-1", Group: "ledger"},
		{Source: "default", BatchID: "A-1", Group: "files"},
	})
	done := map[int]bool{}
	for i := range facts {
		done[i] = facts[i].GroupIsDone
	}
	if got := fmt.Sprint(done, err); got != "map[0:true 1:false 2:false 3:false] <nil>" {
		t.Errorf("only the folder's dead letter for B-1 needs no replay, but got %s", got)
	}
	inDoubt, err := store.ListUnconfirmedFiles(r.ctx, r.Pool, 10)
	if got := fmt.Sprint(inDoubt, err); got != "[{A-1 files false}] <nil>" {
		t.Errorf("after a restore, the folder's files in doubt would be %s", got)
	}

	r.Exec(`update settlement_consumer.folders set schedules = '{"other": "2026-01-01T00:00:00Z"}'`)
	expectRefusal("A-1")
	r.Exec(`update settlement_consumer.folders set schedules = null`)
	r.Must(stage("files", "A-1"))
}

func TestDeliveryByHandWarnsOfAFileWithoutAccounts(t *testing.T) {
	r := newRig(t)
	r.makeBatch()
	delivery := r.delivery()
	delivery.Format = "pain.001"
	delivered, err := r.service.DeliverBatch(r.ctx, r.shell, delivery)
	r.Must(err)
	const want = "lacks the payer's account, which comes from the directory of participants, " +
		"and the payee_account of 1 order"
	if !strings.Contains(delivered.Warning, want) {
		t.Errorf("the warning is %q", delivered.Warning)
	}
	_, err = os.Stat(delivery.Out + "/A-1.xml")
	r.Must(err)
}
