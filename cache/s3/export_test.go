package s3

import (
	"context"
	"net"
)

// Divert sends every connection of s to a plain HTTP server, whatever host and
// scheme a request names, so that nothing leaves the machine.
func (s *Store) Divert(address string) {
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	s.transport.Proxy, s.transport.DialContext, s.transport.DialTLSContext = nil, dial, dial
}
