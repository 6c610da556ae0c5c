package console

// commandPage is the page that does a command's job.
type commandPage struct {
	// name is the text of the link, and takes the place of the command.
	name string
	// doing takes the place of "run", and leads up to the name.
	doing string
	path  string
	// pathOfOne is used, with the command's argument after it, if the message has one.
	pathOfOne string
}

const (
	nameOfApprovals   = "the Approvals page"
	nameOfDeadLetters = "the Dead letters page"
	nameOfGateway     = "the Gateway page"
	nameOfPauses      = "the Pauses page"
)

// commandPages has the commands that messages name and the console can do. The longest name that fits wins.
var commandPages = map[string]commandPage{
	"approvals approve":              {"the request's page", "approve it on", "/approvals", "/approvals/"},
	"approvals list":                 {nameOfApprovals, "open", "/approvals", ""},
	"approvals show":                 {"the request's page", "open", "/approvals", "/approvals/"},
	"bank statement":                 {"the Bank page, as a statement", "upload it on", "/bank", ""},
	"bank status":                    {"the Bank page, as a status report", "upload it on", "/bank", ""},
	"batches list":                   {"the list of batches", "open", "/batches", ""},
	"batches list --unanswered":      {"the unanswered batches", "see", "/batches?unanswered=true", ""},
	"batches show":                   {"the batch's page", "open", "/batches", "/batches/"},
	"breaks list":                    {"the Breaks page", "open", "/breaks", ""},
	"breaks show":                    {"the break's page", "open", "/breaks", "/breaks/"},
	"dead-letters list":              {nameOfDeadLetters, "open", "/dead-letters", ""},
	"dead-letters release":           {nameOfDeadLetters, "release it on", "/dead-letters", ""},
	"dead-letters replay":            {nameOfDeadLetters, "replay on", "/dead-letters", ""},
	"gaps accept":                    {"the page of gaps", "accept it on", "/proof/gaps", ""},
	"gateway arrived":                {nameOfGateway, "record that it arrived on", "/gateway", ""},
	"gateway list":                   {nameOfGateway, "open", "/gateway", ""},
	"gateway resend":                 {nameOfGateway, "have it sent again on", "/gateway", ""},
	"keys list":                      {"the Keys page", "open", "/keys", ""},
	"orders bulk":                    {"the list of orders", "change them from", "/orders", ""},
	"orders list --batch":            {"the batch's orders", "see", "/batches", "/batches/"},
	"orders list --status HELD":      {"the held orders", "see", "/orders?status=HELD", ""},
	"orders list --status UNDECIDED": {"the Rejected orders page", "open", "/rejected", ""},
	"orders replace":                 {"the Rejected orders page", "replace them on", "/rejected", ""},
	"orders show":                    {"the order's page", "open", "/search", ""},
	"reconcile":                      {"the Stuck batches page", "use", "/reconcile", ""},
	"report --date":                  {"that day's proof", "open", "/proof", "/proof?date="},
	"resume":                         {nameOfPauses, "use", "/pauses", ""},
	"status":                         {"the Today page", "open", "/", ""},
	"status --json":                  {nameOfPauses, "open", "/pauses", ""},
	"webhooks show":                  {"the Webhooks page", "open", "/webhooks", ""},
}

// engineersCommands need a shell, the settings file, a folder or the database's owner, so no page does their job.
var engineersCommands = []string{
	"batches deliver", "batches waive", "clock confirm", "close", "consume", "doctor", "gateway --bank",
	"gateway by-hand", "gateway retire", "keys create", "migrate", "reconcile --batch",
	"restore", "roles", "serve", "verify",
}
