package s3test

import (
	"context"
	"sync"
	"testing"

	"github.com/clkit/clkit/internal/testenv"
)

var shared struct {
	once   sync.Once
	server *Server
	err    error
}

// Shared returns the test binary's one server, which CLKIT_TEST_WEED must name
// in CI and without which the test is skipped. TestMain calls [StopShared].
func Shared(t testing.TB) *Server {
	t.Helper()
	weed := testenv.Need(t, "CLKIT_TEST_WEED")
	shared.once.Do(func() { shared.server, shared.err = Start(context.Background(), weed) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.server
}

// StopShared stops the server of [Shared], if it was started.
func StopShared() error {
	if shared.server == nil {
		return nil
	}
	return shared.server.Stop()
}
