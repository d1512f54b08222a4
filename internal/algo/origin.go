package algo

import (
	"context"

	"github.com/clkit/clkit/internal/bridge"
)

type originKey struct{}

// WithOrigin has a profile put a text before the name of each kernel that calls under ctx launch.
func WithOrigin(ctx context.Context, origin string) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// appendOrigin ends a launch's arguments with the call's origin, if there is one and a profile to show it.
func (c *Call) appendOrigin(args []any) []any {
	if c.state.Profiles {
		if origin, ok := c.ctx.Value(originKey{}).(string); ok {
			return append(args, bridge.Origin(origin))
		}
	}
	return args
}
