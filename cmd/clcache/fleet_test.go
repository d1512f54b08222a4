package main

import (
	"context"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clkit/clkit/internal/s3test"
	"github.com/clkit/clkit/internal/testenv"
)

func init() { scriptCommands["remote"] = scriptRemote }

// scriptRemote is "remote". It starts an S3 server and points the variables at it.
func scriptRemote(ts *testscript.TestScript, _ bool, _ []string) {
	server, err := s3test.Start(context.Background(), testenv.Need(ts.Value(testKey{}).(testing.TB), "CLKIT_TEST_WEED"))
	ts.Check(err)
	ts.Defer(func() { ts.Check(server.Stop()) })
	for _, variable := range append(server.Env(s3test.NewURL()), "CLKIT_REMOTE_TIMEOUT=2m") {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}
