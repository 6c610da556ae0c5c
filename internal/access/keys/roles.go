package keys

import "slices"

// Role is a set of permissions.
type Role string

// The roles. Who may submit an order may not also change it, unless they are an admin.
const (
	Submitter Role = "submitter"
	Operator  Role = "operator"
	Auditor   Role = "auditor"
	Admin     Role = "admin"
	// Screener is for a service that checks orders before they are paid, as against lists of sanctions.
	Screener Role = "screener"
)

// Permission is a kind of request. Its text ends a refusal that starts with "the role auditor may not".
type Permission string

// The permissions.
const (
	// Read is for what a submitting service needs to know: an order, batches and the schedules.
	Read   Permission = "read"
	Submit Permission = "submit orders"
	// Import is for a file of orders, which is stored as a run.
	Import Permission = "import runs"
	// Screen is for releasing or cancelling the orders that are held only to be screened.
	Screen Permission = "screen orders"
	// Inspect is for every other read, such as the proof, breaks and the audit record.
	Inspect Permission = "read finance's records"
	// Operate is for the changes that finance makes from day to day.
	Operate Permission = "change orders, batches or breaks"
	// Cancel is for taking one order out before it is batched. Without Operate it covers only one's own pending orders.
	Cancel Permission = "cancel orders"
	// Administer is for the endpoints of webhooks, for other people's sessions, and for listing and revoking keys.
	Administer Permission = "manage webhooks or sessions, or revoke keys"
	// EditDirectory is for loading, suspending and reinstating participants.
	EditDirectory Permission = "change the directory of participants"
	// Manage is in no role. Only the user at a shell has it.
	Manage Permission = "manage the book, its settings or its keys"
)

var permissions = map[Role][]Permission{
	Submitter: {Read, Submit, Import},
	Operator:  {Read, Import, Inspect, Operate, Cancel},
	Auditor:   {Read, Inspect},
	Admin:     {Read, Submit, Import, Inspect, Operate, Cancel, Administer, EditDirectory},
	Screener:  {Screen},
}

// May reports whether the role has a permission.
func (r Role) May(p Permission) bool { return slices.Contains(permissions[r], p) }
