package ops_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

const testIssuer = "https://login.example.com"

// ownedKey makes an operator's key.
func (r *rig) ownedKey(name, owner string) ops.CreatedKey {
	r.t.Helper()
	created, err := r.service.CreateKey(r.ctx, r.shell, ops.NewKey{Name: name, Role: "operator", Owner: owner})
	r.Must(err)
	return created
}

func (r *rig) callerOfKey(key ops.CreatedKey) ops.Caller {
	r.t.Helper()
	caller, err := r.service.Authenticate(r.ctx, key.Secret)
	r.Must(err)
	return caller
}

// callerOfSession takes what a sign-in returns.
func (r *rig) callerOfSession(secret string, err error) ops.Caller {
	r.t.Helper()
	r.Must(err)
	caller, err := r.service.SessionCaller(r.ctx, secret)
	r.Must(err)
	return caller
}

// signedIn is an operator who has come through the identity provider.
func (r *rig) signedIn(subject, email string) ops.Caller {
	r.t.Helper()
	service := r.serviceWith(`oidc: {issuer: "` + testIssuer + `", client_id: console, operators: [ops],
  redirect_url: "https://settle.example.com/sign-in/oidc/callback"}`)
	who := keys.Identity{Issuer: testIssuer, Subject: subject, VerifiedEmail: email}
	return r.callerOfSession(service.SignInWithProvider(r.ctx, who, []string{"ops"}))
}

func (r *rig) samePerson(a, b string) bool {
	r.t.Helper()
	same, err := keys.SamePerson(r.ctx, r.Pool, a, b)
	r.Must(err)
	reversed, err := keys.SamePerson(r.ctx, r.Pool, b, a)
	r.Must(err)
	if same != reversed {
		r.t.Errorf("%q and %q are the same only one way round", a, b)
	}
	return same
}

func TestKeyCountsAsWhoeverItsOwnerCouldBe(t *testing.T) {
	r := newRig(t)
	ana := keys.Identity{
		Issuer: testIssuer, Subject: "Auth0|7f3A", VerifiedEmail: "ana.sa@example.com",
		OtherNames: []string{"Ana Sá", "asa", "", "\x00", strings.Repeat("long", 1000)},
	}
	owners := map[string]bool{
		"ana.sa@example.com":         true,
		" ANA.SA@Example.COM ":       true,
		"ana.sa+keys@example.com":    true,
		"Ana <ana.sa@example.com>":   true,
		"oidc:ana.sa@example.com":    true,
		"ana.married@example.com":    true,
		"auth0|7F3a":                 true,
		ana.Person():                 true,
		"ana":                        true,
		"ANA SÁ":                     true,
		"Sa, Ana":                    true,
		"anasa":                      true,
		"ASA":                        true,
		"asa@corp.example.com":       true,
		"ana@example.com":            false,
		"ana.sa.costa@example.com":   false,
		"ana.married@elsewhere.test": false,
		"auth0|7f3b":                 false,
		"Ana Costa":                  false,
		"anabel":                     false,
		"ben":                        false,
	}
	// The keys are made before she has ever signed in.
	keyOf := map[string]string{}
	for owner := range owners {
		keyOf[owner] = r.ownedKey(strings.Repeat("k", len(keyOf)+1), owner).Actor()
	}
	r.Must(keys.Remember(r.ctx, r.Pool, ana))
	ana.VerifiedEmail, ana.OtherNames = "ana.married@example.com", nil
	r.Must(keys.Remember(r.ctx, r.Pool, ana))
	for owner, want := range owners {
		if got := r.samePerson(keyOf[owner], ana.Person()); got != want {
			t.Errorf("a key of %q counts as Ana: %t, want %t", owner, got, want)
		}
	}

	atAnotherProvider := keys.Identity{Issuer: "https://other.example.com", Subject: ana.Subject}
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{keyOf["ben"], r.ownedKey("ben-mail", "BEN@example.com").Actor(), true},
		{keyOf["auth0|7F3a"], keyOf["ana.married@example.com"], true},
		{keyOf["ben"], keyOf["ana"], false},
		{keyOf["ana"], r.ownedKey("ana", "").Actor(), false},
		{"key:ana", ana.Person(), false},
		{"key:ana", "key:ana", true},
		{ana.Person(), atAnotherProvider.Person(), false},
		// These are the askers of requests that waited at the upgrade.
		{"oidc:ana.sa@example.com", ana.Person(), true},
		{"oidc:ana.sa@example.com", keyOf["ana.married@example.com"], true},
		{"oidc:Auth0|7f3A", ana.Person(), true},
		{"oidc:ben@example.com", ana.Person(), false},
		{"", "", false},
	} {
		if got := r.samePerson(c.a, c.b); got != c.want {
			t.Errorf("%q and %q are the same: %t, want %t", c.a, c.b, got, c.want)
		}
	}
	r.Expect("false", "select settlement.same_person(null, null)::text")
}

func TestOnePersonCannotBeBothOfFourEyes(t *testing.T) {
	r := newRig(t, fourEyes)
	r.holdOrder()
	asker := r.signedIn("7", "ana@example.com")
	r.expectKind(ops.NeedsApproval, r.change(asker, book.Release))

	byAddress := r.ownedKey("laptop", "Ana@Example.com")
	if len(byAddress.SameAs) != 1 || byAddress.SameAs[0].Name != "oidc:ana@example.com" {
		t.Errorf("the admin is told that the owner is %v", byAddress.SameAs)
	}
	link, err := r.service.CreateSignInLink(r.ctx, r.shell)
	r.Must(err)
	// The first release stores no person in its sessions.
	oldSignIn := keys.Session{Name: "oidc:ana.sa@example.com", Role: keys.Operator}
	oldWithKey := keys.Session{Name: "key:laptop", Role: keys.Operator, KeyName: new("laptop")}
	for _, c := range []struct {
		caller ops.Caller
		want   ops.Kind
	}{
		{r.signedIn("7", "ana.sa@example.com"), ops.NeedsApproval},
		{r.callerOfKey(byAddress), ops.NeedsApproval},
		{r.callerOfKey(r.ownedKey("script", "7")), ops.NeedsApproval},
		{r.callerOfSession(r.service.SignInWithKey(r.ctx, byAddress.Secret)), ops.NeedsApproval},
		{r.callerOfSession(r.service.SignInWithLink(r.ctx, link)), ops.Forbidden},
		{r.callerOfSession(keys.SignIn(r.ctx, r.Pool, oldSignIn)), ops.Forbidden},
		{r.callerOfSession(keys.SignIn(r.ctx, r.Pool, oldWithKey)), ops.NeedsApproval},
	} {
		r.expectKind(c.want, r.change(c.caller, book.Release))
	}
	_, err = book.New(r.Pool).Do(r.ctx,
		book.Command{Action: book.Release, Payer: "A", ID: "1", Actor: "key:laptop", Reason: "why"})
	r.expectKind(ops.NeedsApproval, err)
	r.Expect("HELD", "select status from settlement.orders")

	// Someone else who has been given her address is a second person, and the record tells the two apart.
	r.Must(r.change(r.signedIn("8", "ana@example.com"), book.Release))
	r.Expect("oidc:ana@example.com oidc:"+testIssuer+"#8",
		"select actor, person from settlement.audit where action = 'order.release'")
}

func TestOwnerIsGivenOnceAndBindsRequestsThatWait(t *testing.T) {
	r := newRig(t, fourEyes)
	r.Submit(booktest.Order("A", "1", 100))
	r.Must(r.change(r.shell, book.Hold))
	first := r.callerOfKey(r.ownedKey("first", ""))
	second := r.callerOfKey(r.ownedKey("second", "ana"))
	r.expectKind(ops.NeedsApproval, r.change(first, book.Release))

	owned, err := r.service.SetKeyOwner(r.ctx, r.shell, "first", "Ana")
	r.Must(err)
	if len(owned.SameAs) != 1 || owned.SameAs[0].Name != "key:second" {
		t.Errorf("the admin is told that the owner is %v", owned.SameAs)
	}
	r.expectKind(ops.NeedsApproval, r.change(second, book.Release))

	_, err = r.service.SetKeyOwner(r.ctx, r.shell, "first", "ANA")
	r.Must(err)
	if _, err = r.service.SetKeyOwner(r.ctx, r.shell, "first", "ben"); err == nil {
		t.Error("the key was given another owner")
	}
	for _, bad := range []string{"", " - ", "a\nb", "\xff", strings.Repeat("a", 256)} {
		_, err = r.service.SetKeyOwner(r.ctx, r.shell, "first", bad)
		r.expectKind(ops.Invalid, err)
	}
	if _, err = r.Pool.Exec(r.ctx, "update settlement.api_keys set owner = null, owner_folded = null"); err == nil {
		t.Error("the owners were removed")
	}
	r.Expect("key:first Ana", "select subject, detail ->> 'owner' from settlement.audit where action = 'key.set_owner'")
}
