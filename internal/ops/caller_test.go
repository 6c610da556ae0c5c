package ops_test

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

// takesCaller finds each method of Service that takes a Caller, and calls it with that caller. Every other argument
// is its type's zero value.
func takesCaller(ctx context.Context, service *ops.Service, caller ops.Caller) map[string]error {
	answers := map[string]error{}
	value := reflect.ValueOf(service)
	for i := range value.NumMethod() {
		method := value.Method(i)
		signature := method.Type()
		if signature.NumIn() < 2 || signature.In(1) != reflect.TypeFor[ops.Caller]() {
			continue
		}
		args := []reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(caller)}
		required := signature.NumIn()
		if signature.IsVariadic() {
			required--
		}
		for len(args) < required {
			args = append(args, reflect.Zero(signature.In(len(args))))
		}
		results := method.Call(args)
		err, _ := results[len(results)-1].Interface().(error)
		answers[value.Type().Method(i).Name] = err
	}
	return answers
}

// A new operation that forgets to authorize fails here. One that keys may use must be added to the lists.
func TestEachKeyMayDoOnlyWhatItsRoleAndPayersAllow(t *testing.T) {
	const (
		read = "Batch Batches Order OrderByAnyName Schedules Zone Runs ShowRun RunOrders Approval Withdraw " +
			"Orders Event Events "
		inspect = "Break Breaks Proof ProofOfRange ExportOrders Approvals ApprovalOrders Controls Next Pauses " +
			"BatchMessage ParticipantPage Participant NextOrders PauseEffects ReviewApprovals UploadCase " +
			"ProofFigures ProofPositions ProofTrend ListFigure ExportFigure "
		inspectAll = "Audit ExportAudit DeadLetters GatewayWork Overview Participants Search Status Verify " +
			"BookSettings Clock StuckBatches DeadLetterPage DueUploads UnreadFiles NotedUnknownBatches " +
			"BankFilesRead BankReport BankFileLines BreakQueue BreakCase GatewayOverview OpenGaps " +
			"OrderStanding BatchStanding Rejected BrowseOrders ExportOrderList TodaysOrders TimeList " +
			"FindParticipants PayersCalled OutlookOfPause KnownDeadLetters PreviewReplay PreviewResend "
		operate = "ChangeOrder ChangeOrders ChangeRun Approve Decline Pause Resume " +
			"ConfirmUpload DeliverBatch HandOverUpload ResendUpload UnblockPayer " +
			"AnswerUpload TakenFile PreviewOrders ChangeListed "
		importRuns = "ImportOrders TryImport PreviewList SubmitList "
		submit     = "SubmitOrders SubmitBulk UnpaidRepeats "
		screen     = "Screening ReleaseScreened CancelScreened "
		// Without four eyes, these need the permissions to operate and to submit.
		replace    = "CheckMayReplace ReplaceOrder "
		operateAll = "AcceptGaps CloseWindow ReadBankFiles Reconcile ReplayDeadLetters ResolveBreaks " +
			"DismissFetchedFile RetryFetchedFile AnswerFetchedFile AcceptSeenGaps PreviewResolution " +
			"DryRunResend ResendStuck ReplayPreviewed "
		administer = "Endpoint Endpoints EndpointAttempts AddEndpoint UpdateEndpoint RotateEndpointSecret " +
			"ReplayToEndpoint DisableEndpoint EnableEndpoint RemoveEndpoint "
		administerAll = "Sessions EndSession EndSessionsOf KeyPage KeyInUse RevokeKey DiagnoseOwnServers " +
			"PreviewParticipants LoadParticipants LoadParticipantsWithReason LoadParticipantsAsSeen SetSuspension "
		admin = read + inspect + operate + submit + importRuns + replace + administer
	)
	r := newRig(t)
	for _, c := range []struct {
		caller ops.Caller
		may    string
	}{
		{ops.Caller{}, ""},
		{r.key("submitter of A", keys.Submitter, "A"), read + submit + importRuns},
		{r.key("screener", keys.Screener), screen},
		{r.key("auditor", keys.Auditor), read + inspect + inspectAll},
		{r.key("operator", keys.Operator), read + inspect + inspectAll + operate + operateAll + importRuns},
		{r.key("admin of A", keys.Admin, "A"), admin},
		{r.key("admin", keys.Admin), admin + inspectAll + operateAll + administerAll},
	} {
		answers := takesCaller(r.ctx, r.service, c.caller)
		// CreditToKey only gives a shell's user a name for the audit record.
		listed := strings.Fields(c.may + "CreditToKey")
		for _, name := range listed {
			if err, exists := answers[name]; !exists || ops.KindOf(err) == ops.Forbidden {
				t.Errorf("%q should be allowed %s, but that is gone or refused: %v", c.caller.Name(), name, err)
			}
		}
		for name, err := range answers {
			if ops.KindOf(err) != ops.Forbidden && !slices.Contains(listed, name) {
				t.Errorf("%q is allowed %s; have it authorize first, or add it to this test's lists",
					c.caller.Name(), name)
			}
		}
	}
}

func TestKeyOfOnePayerCannotTouchAnother(t *testing.T) {
	r := newRig(t)
	r.makeBatch()
	ofB := r.key("b", keys.Admin, "B")

	_, err := r.service.Order(r.ctx, ofB, "a", "1")
	r.expectKind(ops.Forbidden, err)
	_, err = r.service.Batch(r.ctx, ofB, "a-1")
	r.expectKind(ops.Forbidden, err)
	_, err = r.service.Proof(r.ctx, ofB, "", "a")
	r.expectKind(ops.Forbidden, err)
	_, err = r.service.SubmitOrders(r.ctx, ofB, booktest.Order("B", "1", 1), booktest.Order("A", "2", 1))
	r.expectKind(ops.Forbidden, err)
	r.expectKind(ops.Forbidden, r.change(ofB, book.Hold))
	r.expectKind(ops.Forbidden, r.deliver(ofB, r.delivery()))

	batches, err := r.service.Batches(r.ctx, ofB, ops.BatchFilter{Limit: 10})
	r.Must(err)
	report, err := r.service.Proof(r.ctx, ofB, "")
	r.Must(err)
	if len(batches.Batches)+len(report.Lines) != 0 {
		t.Fatalf("it sees %v and %v", batches.Batches, report.Lines)
	}
	r.Expect("A 1 BATCHED", "select payer, id, status from settlement.orders")
}

func TestKeyAndItsSessionEndWhenItExpires(t *testing.T) {
	r := newRig(t)
	newKey := ops.NewKey{Name: "ana", Role: "operator", ExpiresIn: new(time.Hour)}
	created, err := r.service.CreateKey(r.ctx, r.shell, newKey)
	r.Must(err)
	r.Expect("60", "select round(extract(epoch from expires_at - now()) / 60) from settlement.api_keys")
	session, err := r.service.SignInWithKey(r.ctx, created.Secret)
	r.Must(err)

	r.Exec("update settlement.api_keys set expires_at = now() - interval '1s'")
	_, err = r.service.Authenticate(r.ctx, created.Secret)
	r.expectKind(ops.UnknownKey, err)
	_, err = r.service.SessionCaller(r.ctx, session)
	r.expectKind(ops.UnknownKey, err)
}

func TestSessionEndsAndIsNoLink(t *testing.T) {
	r := newRig(t)
	session, err := r.service.SignInWithKey(r.ctx, r.secret("ana", keys.Operator))
	r.Must(err)
	_, err = r.service.SessionCaller(r.ctx, session)
	r.Must(err)
	_, err = r.service.SignInWithLink(r.ctx, session)
	r.expectKind(ops.UnknownKey, err)

	r.Exec("update settlement.sessions set expires_at = expires_at - $1::interval", keys.SessionLength)
	_, err = r.service.SessionCaller(r.ctx, session)
	r.expectKind(ops.UnknownKey, err)
}

func TestReasonIsTrimmedAndHasUpTo2000Characters(t *testing.T) {
	longest := strings.Repeat("é", 2000)
	if got, err := ops.CheckReason(" " + longest + "\n"); got != longest || err != nil {
		t.Errorf("the longest reason gave %d bytes and %v", len(got), err)
	}
	for _, bad := range []string{"", " \t\n", longest + "x", "a\x00b", "\xff"} {
		if _, err := ops.CheckReason(bad); ops.KindOf(err) != ops.Invalid {
			t.Errorf("%.10q gave %v", bad, err)
		}
	}
}
