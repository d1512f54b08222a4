//go:build unix

package worker

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	err := Serve(Handler[string, string]{Handle: func(request string) string {
		if request == "die" {
			fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 10_000), "last words\n")
			panic("the end")
		}
		_, _ = syscall.Write(1, []byte("noise\n")) // as C code would
		return strings.ToUpper(os.ExpandEnv(request))
	}})
	if err != nil {
		panic(err)
	}
}

func TestNoiseAndDeath(t *testing.T) {
	p := Process[string, string]{Config: Config{Args: []string{"serve"}}}
	defer p.Close()
	for _, request := range []string{"a", "b", "die", "c"} {
		reply, err := p.Call(t.Context(), request)
		if request != "die" {
			if reply != strings.ToUpper(request) {
				t.Errorf("%s: got %q, %v", request, reply, err)
			}
		} else if f, ok := errors.AsType[*Failure](err); !ok || !strings.HasSuffix(f.Output, "last words\npanic: the end") || len(f.Output) > 5000 {
			t.Errorf("got %#v, want a failure with the end of the output", err)
		}
	}
}

func TestDefaultsYieldToTheUser(t *testing.T) {
	t.Setenv("WORKER_SET", "user")
	p := Process[string, string]{Config: Config{Args: []string{"serve"}, Defaults: []string{"WORKER_SET=default", "WORKER_UNSET=default"}}}
	defer p.Close()
	if reply, err := p.Call(t.Context(), "$WORKER_SET $WORKER_UNSET"); reply != "USER DEFAULT" {
		t.Errorf("got %q, %v", reply, err)
	}
}
