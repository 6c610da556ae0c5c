// Package ops has one method for each thing that a person can do, reads included. The command, the API and the
// console only parse a request, call a method of [Service] and print its answer, so they can't disagree on who may
// do what, on what is valid, or on what reaches the audit record.
//
// # To add an operation
//
// Write a method in the file of its subject. It takes a [Caller], and has these steps in this order. Leave out the
// ones that don't apply.
//
//	// RenameThing gives a payer's thing another name.
//	func (s *Service) RenameThing(ctx context.Context, caller Caller, payer, name, reason string) error {
//		// 1. Authorize. The permissions are in internal/access/keys/roles.go.
//		// Only an operation that asks for approval needs identify.
//		caller, err := s.identify(ctx, caller)
//		if err != nil {
//			return err
//		}
//		if err := caller.checkFor(keys.Operate, payer); err != nil {
//			return err
//		}
//		// 2. Validate. The function invalid makes the error for a bad field.
//		reason, err = CheckReason(reason)
//		if err != nil {
//			return err
//		}
//		return s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
//			// Nobody should be asked to approve what the book would refuse, so look first.
//			if err := store.LockThing(ctx, tx, payer); err != nil {
//				return err
//			}
//			// 3. Ask for approval. The terms are all else that the two people must agree on.
//			err := record.ask(ctx, approval.Request{
//				Action:  "thing.rename",
//				Subject: "thing:" + payer,
//				Terms:   name,
//				Summary: fmt.Sprintf("Rename the thing of %s to %q", payer, name),
//				Input:   renaming{Payer: payer, Name: name},
//				Payers:  []string{payer},
//			})
//			if err != nil {
//				return err
//			}
//			// 4. Change. The SQL is in internal/store, and the rules are in the subject's own package.
//			if err := store.RenameThing(ctx, tx, payer, name); err != nil {
//				return err
//			}
//			// 5. Audit. The entry commits with the change.
//			record.audit("thing.rename", "thing:"+payer, detail{"name": name})
//			return nil
//		})
//	}
//
// An operation that asks for approval also says how `approvals approve` carries it out, which is by calling it again:
//
//	func init() {
//		onApproval("thing.rename", approvable[renaming]{
//			carryOut: func(ctx context.Context, s *Service, a approved[renaming]) (string, error) {
//				return "", s.RenameThing(ctx, a.caller, a.input.Payer, a.input.Name, a.reason)
//			},
//		})
//	}
//
// A request must end when it no longer applies. Name the orders that it would let be paid in its Orders, and it ends
// when one of them changes. For anything else that it rests on, give it Facts, and give the approvable a function that
// reads them as they are now.
//
// Then call the operation from each front end that offers it. A front end turns an error into its own status with
// [KindOf], so it needs no change for a new error.
//
// book.Do, book.ConfigureTx, scheduler.RecordTx, scheduler.CloseNow and reconcile.Once audit by themselves, and Do
// asks for approval, because other Go programs call them too. Their operations only authorize and validate.
package ops
