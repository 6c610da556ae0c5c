package doctor

import (
	"cmp"
	"context"
	"strings"

	"example.com/settlebatch/internal/access/idp"
)

// SignIn checks the identity provider. It only warns, since payments and keys work without it.
func (c *Checks) SignIn(ctx context.Context, provider *idp.Provider) {
	addresses, err := provider.Unencrypted(ctx)
	c.recommend("sign-in addresses without TLS", len(addresses) == 0,
		cmp.Or(strings.Join(addresses, ", "), "none"), idp.UnencryptedAdvice)
	if err != nil {
		c.recommend("the identity provider answers", false, err, "Check oidc.issuer and oidc.tls.")
	}
}
