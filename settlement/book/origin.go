package book

// Origin says where orders come from. The zero value is a program that names no sender.
type Origin struct {
	// Sender is the person who sends the orders, or "" if that isn't known. They can't approve the orders' release.
	Sender string
	// KeepSender stores Sender with every order. Otherwise only those that are held have it.
	KeepSender bool
	// Run is the number of the run that the orders belong to, or 0.
	Run int64
	// Hold stores every new order as held, for review.
	Hold bool
	// replaces is the id of the rejected order that a replacement is paid instead of.
	replaces string
}

// sameOrigin is for a submission whose orders all come from one place.
func sameOrigin(origin Origin) func(index int) Origin { return func(int) Origin { return origin } }
