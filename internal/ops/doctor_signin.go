package ops

import (
	"context"

	"example.com/settlebatch/internal/access/idp"
	"example.com/settlebatch/internal/upkeep/doctor"
)

// DiagnoseSignIn checks the identity provider. open returns nil if the settings have none.
func DiagnoseSignIn(ctx context.Context, open func() (*idp.Provider, error)) (checks doctor.Checks) {
	provider, err := open()
	if err != nil {
		checks.Worked("the identity provider is configured", err, fixThatSetting)
	}
	if provider != nil {
		checks.SignIn(ctx, provider)
	}
	return checks
}
