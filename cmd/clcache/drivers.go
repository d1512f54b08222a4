package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cmd/clcache/internal/doctor"
	"github.com/clkit/clkit/cmd/clcache/internal/selftest"
	"github.com/clkit/clkit/cmd/clcache/internal/warm"
	"github.com/clkit/clkit/cmd/clcache/internal/worker"
)

// reserveStdout is the PreRunE of a command that may load a driver, whose noise would spoil the result.
func reserveStdout(cmd *cobra.Command, _ []string) error {
	stdout, err := worker.ReserveStdout()
	cmd.SetOut(stdout)
	return err
}

// workerCommand is what warm and doctor start their child processes with.
func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "__worker", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			switch args[0] {
			case "doctor":
				return doctor.Serve()
			case selfTestWorker:
				return selftest.Serve()
			}
			return warm.Serve(cacheOptions()...)
		},
	}
}

func workersFor(cmd *cobra.Command, timeout time.Duration) worker.Config {
	config := worker.Config{Args: []string{"__worker", cmd.Name()}, Timeout: timeout, Env: []string{"CLKIT_STRICT="}} // compiling is their job
	var warned sync.Map                                                                                               // workers meet the same trouble
	config.Warn = func(line string) {
		if _, repeated := warned.LoadOrStore(line, true); !repeated {
			cmd.PrintErrln(safe(line))
		}
	}
	if os.Getenv("CLKIT_LOG") != "" {
		config.Noise = safeWriter{cmd.ErrOrStderr()}
	}
	return config
}

type safeWriter struct{ w io.Writer }

func (s safeWriter) Write(p []byte) (int, error) {
	_, err := fmt.Fprint(s.w, safeLines(string(p)))
	return len(p), err
}
