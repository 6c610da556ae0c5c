package main

import (
	"encoding/json"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/web/api"
	"example.com/settlebatch/internal/web/console"
	"example.com/settlebatch/settlement/book"
)

// rowInput has a value for each placeholder of an operationRow. The value of {file} is the file's content.
type rowInput map[string]string

// fill replaces each placeholder with its value, as escape writes it.
func (in rowInput) fill(text string, escape func(string) string) string {
	for name, value := range in {
		text = strings.ReplaceAll(text, "{"+name+"}", escape(value))
	}
	return text
}

// arguments splits a command first, so that a value with spaces stays one argument.
func (in rowInput) arguments(command string) []string {
	var args []string
	for word := range strings.FieldsSeq(command) {
		args = append(args, in.fill(word, func(value string) string { return value }))
	}
	return args
}

func escapeJSON(value string) string {
	quoted, _ := json.Marshal(value) // Every string can be written.
	return string(quoted[1 : len(quoted)-1])
}

// webCall is a request to the API or the console. Its route is the very pattern that the server has.
type webCall struct {
	route string
	query string
	body  string
	// preview is the page whose form has the value of {version}, unless that is an order's or a break's.
	preview string
}

// frontEnd is a way to ask for an operation, and how it answers.
type frontEnd struct {
	name             string
	isCommand        bool
	takesLimitedKeys bool
	ask              func(trial, trialPerson, rowInput) (status int, text string)
	// done has the statuses of success, and refused the status for each kind of error.
	done    []int
	refused map[ops.Kind]int
}

var (
	commandFrontEnd = frontEnd{
		name:             "command",
		isCommand:        true,
		takesLimitedKeys: true,
		ask:              trial.askCommand,
		done:             []int{0},
		refused: map[ops.Kind]int{
			ops.Invalid:       2,
			ops.BadFile:       1,
			ops.UnknownKey:    1,
			ops.Forbidden:     1,
			ops.NotFound:      1,
			ops.Refused:       1,
			ops.NeedsApproval: 3,
		},
	}
	apiFrontEnd = frontEnd{
		name:             "API",
		takesLimitedKeys: true,
		ask:              trial.askAPI,
		done:             []int{200, 201},
		refused: map[ops.Kind]int{
			ops.Invalid:       422,
			ops.BadFile:       422,
			ops.Forbidden:     403,
			ops.NotFound:      404,
			ops.Refused:       409,
			ops.NeedsApproval: 409,
		},
	}
	consoleFrontEnd = frontEnd{
		name: "console",
		ask:  trial.askConsole,
		done: []int{200, 303},
		refused: map[ops.Kind]int{
			ops.Invalid:       422,
			ops.Forbidden:     403,
			ops.NotFound:      404,
			ops.Refused:       409,
			ops.NeedsApproval: 202,
		},
	}
)

func (row operationRow) frontEnds() []frontEnd {
	var offering []frontEnd
	if row.command != "" {
		offering = append(offering, commandFrontEnd)
	}
	if row.api.route != "" {
		offering = append(offering, apiFrontEnd)
	}
	if row.console.route != "" {
		offering = append(offering, consoleFrontEnd)
	}
	return offering
}

// trialBook is a book with something in it for every operation to work on, and the front ends on that book.
type trialBook struct {
	*booktest.Fixture
	shell *shell
	web   *api.Gate
	// folder is the value of {folder}.
	folder string
	// lastSetupEntry is the id of the last audit entry that filling the book made.
	lastSetupEntry string
}

// newTrialBook names each of payer A's orders after its state. Break 1 is about the disputed one. Their batch, A-1, has
// been delivered, and B-1 has not been published.
func newTrialBook(sh *shell, changes ...func(*book.Settings)) trialBook {
	oneGroup := func(s *book.Settings) { s.RequiredGroups = []string{"files"} }
	f := booktest.New(sh.t, append(changes, oneGroup)...)
	f.AtNoon()
	service := ops.New(f.Pool, ops.Config{
		Cluster: func() (kafka.Cluster, error) { return f.Cluster(), nil },
		Logger:  f.Log,
	})
	sh.t.Cleanup(service.Close)

	f.Submit(
		booktest.Order("A", "batched", 100),
		booktest.Order("A", "rejected", 200),
		booktest.Order("A", "disputed", 300),
		booktest.Order("B", "stuck", 400),
	)
	f.CloseOffline()
	f.MarkDelivered("A-1")
	f.Submit(booktest.Order("A", "pending", 500), booktest.Order("A", "held", 600))
	f.Submit(booktest.Order("A", "cancelled", 700))
	f.Must(f.Do(book.Cancel, "A", "cancelled"))
	f.Must(f.Do(book.Hold, "A", "held"))

	const statuses = "batch_id,order_id,status,amount\nA-1,rejected,RJCT,2.00\nA-1,disputed,ACSC,3.01\n"
	file, err := ops.Upload("earlier.csv", []byte(statuses), table.Options{})
	f.Must(err)
	report, err := ops.ParseStatusReport(file, bankfile.Options{})
	f.Must(err)
	files := ops.BankFiles{Files: []bankfile.File{report}}
	_, err = service.ReadBankFiles(sh.t.Context(), ops.ShellUser("tester", nil), files)
	f.Must(err)

	return trialBook{
		Fixture: f,
		shell:   sh.with("SETTLEBATCH_DATABASE_URL=" + f.URL),
		web: api.New(service, api.Config{
			MaxBodyBytes:      1 << 20,
			MaxBulkOrders:     10,
			RequestsPerSecond: 1000,
			Metrics:           prometheus.NewRegistry(),
			Logger:            f.Log,
			Pages:             console.Routes(service, console.Config{Logger: f.Log}),
		}),
		folder:         sh.t.TempDir(),
		lastSetupEntry: f.Text("select max(id) from settlement.audit"),
	}
}

func withFourEyes(s *book.Settings) { s.FourEyes = true }

// kafkaSetting creates the book's topics, which takes time that most operations can save.
func (b trialBook) kafkaSetting() string { return "SETTLEBATCH_KAFKA_BROKERS=" + b.Cluster().String() }

// atAShell stands for the user at a shell, whose name depends on the machine.
const atAShell = "shell"

// newEntries are the audit entries since the book was filled. To sign in is no part of an operation.
const newEntries = `
	select id, action, subject, reason, detail,
	       case when actor like '%@%' then '` + atAShell + `' else actor end as actor
	from settlement.audit
	where id > $1::text::bigint and action <> 'console.sign_in'`

// auditSummary has a line for each new entry, as entriesBy writes it. They are sorted, since an operation may work
// on several payers at once.
func (b trialBook) auditSummary() []string {
	rows, _ := b.Pool.Query(b.shell.t.Context(), `
		select concat_ws(' ', actor, action, subject, nullif(replace(reason, $2, '{reason}'), ''))
		from (`+newEntries+`) as e`, b.lastSetupEntry, longestReason)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	b.Must(err)
	slices.Sort(lines)
	return lines
}

// auditDetails leaves out the ids of runs and of requests for approval, which are random.
func (b trialBook) auditDetails() string {
	query := "select action, detail - 'approval' - 'run' from (" + newEntries + ") as e order by action, subject, id"
	return b.Text(query, b.lastSetupEntry)
}

func entriesBy(actor string, entries ...string) []string {
	var lines []string
	for _, entry := range entries {
		lines = append(lines, actor+" "+entry)
	}
	return lines
}

// trialPerson is who asks. The name is the one in the audit record.
type trialPerson struct {
	name      string
	keySecret string
}

func (b trialBook) person(name string, role keys.Role, payers ...string) trialPerson {
	_, secret, err := keys.Create(b.shell.t.Context(), b.Pool, keys.Key{Name: name, Role: role, Payers: payers})
	b.Must(err)
	return trialPerson{name: "key:" + name, keySecret: secret}
}

// trial is one operation, tried through one front end.
type trial struct {
	trialBook
	row   operationRow
	front frontEnd
}

// state has a line for each order, batch and break, and those of the row's moreState.
func (tr trial) state() string {
	lines := `
		select format('order %s/%s attempt %s %s', payer, id, attempt, status) from settlement.orders
		union all
		select format('batch %s %s', id, status) from settlement.batches
		union all
		select format('break %s resolved: %s', id, resolved_at is not null) from settlement.breaks`
	if tr.row.moreState != "" {
		lines += " union all " + tr.row.moreState
	}
	return tr.Text(`select string_agg(line, E'\n' order by line) from (` + lines + `) as lines (line)`)
}

// ask sends the row's good input, with the changes.
func (tr trial) ask(who trialPerson, changes rowInput) (status int, text string) {
	in := rowInput{}
	maps.Copy(in, tr.row.good)
	maps.Copy(in, changes)
	return tr.front.ask(tr, who, in)
}

func (tr trial) askCommand(who trialPerson, in rowInput) (status int, text string) {
	sh := tr.shell.with("SETTLEBATCH_API_KEY=" + who.keySecret)
	if tr.row.needsKafka {
		sh = sh.with(tr.kafkaSetting())
	}
	// The file is named from its own folder, so that the audit record has no path that varies.
	path := sh.file("file.csv", in["file"])
	in["file"] = filepath.Base(path)
	in["folder"] = tr.folder
	cmd := sh.command(sh.t.Context(), in.arguments(tr.row.command))
	cmd.Dir = filepath.Dir(path)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		sh.t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), string(output)
}

func (tr trial) askAPI(who trialPerson, in rowInput) (status int, text string) {
	body := in.fill(tr.row.api.body, escapeJSON)
	if tr.row.api.body == "{file}" {
		body = in["file"]
	}
	request := tr.request(tr.row.api, in, body)
	request.Header.Set("Authorization", "Bearer "+who.keySecret)
	answer := tr.serve(request)
	return answer.Code, answer.Body.String()
}

func (tr trial) askConsole(who trialPerson, in rowInput) (status int, text string) {
	signedIn := tr.serve(tr.request(webCall{route: "POST /sign-in"}, nil, "key="+who.keySecret))
	session, err := http.ParseSetCookie(signedIn.Header().Get("Set-Cookie"))
	tr.Must(err)

	open := func(address string) string {
		request := httptest.NewRequestWithContext(tr.shell.t.Context(), http.MethodGet, address, nil)
		request.AddCookie(session)
		return html.UnescapeString(tr.serve(request).Body.String())
	}
	if preview := tr.row.console.preview; preview != "" {
		in["version"] = versionInForm(open(in.fill(preview, url.QueryEscape)))
	} else {
		in["version"] = tr.versionOnPage(in)
	}
	request := tr.request(tr.row.console, in, in.fill(tr.row.console.body, url.QueryEscape))
	request.AddCookie(session)
	answer := tr.serve(request)
	// A form that leads to a request which still waits has the same meaning as the page with the status 202.
	if address := answer.Header().Get("Location"); strings.HasPrefix(address, "/approvals/") {
		if page := open(address); strings.Contains(page, "If it is approved") {
			return http.StatusAccepted, page
		}
	}
	return answer.Code, html.UnescapeString(answer.Body.String())
}

func (tr trial) request(call webCall, in rowInput, body string) *http.Request {
	method, path, _ := strings.Cut(call.route, " ")
	target := in.fill(path, url.PathEscape) + "?" + in.fill(call.query, url.QueryEscape)
	request := httptest.NewRequestWithContext(tr.shell.t.Context(), method, target, strings.NewReader(body))
	// The API ignores this, as it must for `curl -d`.
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

func (tr trial) serve(request *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	tr.web.ServeHTTP(answer, request)
	return answer
}

func (tr trial) failf(format string, args ...any) {
	tr.shell.t.Helper()
	tr.shell.t.Fatalf("through the "+tr.front.name+": "+format, args...)
}

func (tr trial) expectRefusal(who trialPerson, bad badInput) {
	tr.shell.t.Helper()
	status, text := tr.ask(who, bad.change)
	want := tr.front.refused[bad.kind]
	// The console starts a message with a capital, and writes a field's name in words.
	inWords := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "_", " ") }
	if status != want || !strings.Contains(inWords(text), inWords(bad.says)) {
		const format = "%s with %.40q: want status %d and %q, got %d\n%s"
		tr.failf(format, who.name, bad.change, want, bad.says, status, text)
	}
}

// expectDone sends the good input, and checks that it is what brings the row's effect about.
func (tr trial) expectDone(who trialPerson) {
	tr.shell.t.Helper()
	if strings.Contains(tr.state(), tr.row.effect) {
		tr.failf("the book has %q too early", tr.row.effect)
	}
	status, text := tr.ask(who, nil)
	if !slices.Contains(tr.front.done, status) {
		tr.failf("%s gets status %d\n%s", who.name, status, text)
	}
	if state := tr.state(); !strings.Contains(state, tr.row.effect) {
		tr.failf("want %q in\n%s", tr.row.effect, state)
	}
}

func (tr trial) expectState(want string) {
	tr.shell.t.Helper()
	if got := tr.state(); got != want {
		tr.failf("the book has changed from\n%s\nto\n%s", want, got)
	}
}

func (tr trial) expectAudit(entries []string) {
	tr.shell.t.Helper()
	want := slices.Sorted(slices.Values(entries))
	if got := tr.auditSummary(); !slices.Equal(got, want) {
		tr.failf("want the audit entries\n%q\ngot\n%.200q", want, got)
	}
}
