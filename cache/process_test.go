package cache

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func init() {
	roles["hold"] = func(c *Cache) error {
		unlock, err := c.Lock(context.Background(), sampleKey(1))
		defer unlock()
		fmt.Println("held")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return err
	}
	roles["build"] = func(c *Cache) error {
		_, _ = io.Copy(io.Discard, os.Stdin) // the starting gun
		unlock, err := c.Lock(context.Background(), sampleKey(1))
		defer unlock()
		if _, missed := c.Get(sampleKey(1)); err != nil || missed == nil {
			fmt.Println("hit")
			return err
		}
		fmt.Println("compiled")
		time.Sleep(200 * time.Millisecond)
		return c.Put(sample(1, Binary))
	}
	roles["churn"] = func(c *Cache) error {
		for n := 0; ; n++ {
			if err := c.Replace(sample(n%50, State(n%3))); err != nil {
				return err
			}
			if n == 0 {
				fmt.Println("started")
			}
		}
	}
}

type child struct {
	*exec.Cmd
	stdin  io.Closer
	stdout *bufio.Reader
	stderr strings.Builder
}

func start(t *testing.T, role string, c *Cache, args ...string) *child {
	t.Helper()
	self, err := os.Executable()
	ok(t, err)
	p := &child{Cmd: exec.Command(self, args...)}
	p.Env = append(os.Environ(), envRole+"="+role, envDir+"="+c.Dir(), "GORACE=atexit_sleep_ms=0")
	p.Stderr = &p.stderr
	p.stdin, err = p.StdinPipe()
	ok(t, err)
	stdout, err := p.StdoutPipe()
	ok(t, err)
	p.stdout = bufio.NewReader(stdout)
	ok(t, p.Start())
	t.Cleanup(p.kill)
	return p
}

func (p *child) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (p *child) line() string {
	line, _ := p.stdout.ReadString('\n')
	return strings.TrimSpace(line)
}

// lockSoon fails the test if Lock waits for anything like its overall limit.
func lockSoon(t *testing.T, c *Cache) (unlock func()) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	unlock, err := c.Lock(ctx, sampleKey(1))
	ok(t, err)
	return unlock
}

func TestStampedeCompilesOnce(t *testing.T) {
	c := open(t)
	var children []*child
	crowd := 64
	if testing.Short() {
		crowd = 16
	}
	for range crowd {
		children = append(children, start(t, "build", c))
	}
	for _, p := range children {
		ok(t, p.stdin.Close())
	}
	results := map[string]int{}
	for _, p := range children {
		results[p.line()]++
		ok(t, p.Wait())
	}
	equal(t, "compiles and hits", [2]int{results["compiled"], results["hit"]}, [2]int{1, crowd - 1})
	equal(t, "lock files", len(filesUnder(t, c.Dir(), "locks")), 0)
}

func TestDeadHolderFreesTheLock(t *testing.T) {
	c := open(t)
	c.disk.Timeouts.Stuck = time.Hour
	holder := start(t, "hold", c)
	equal(t, "holder", holder.line(), "held")
	time.AfterFunc(50*time.Millisecond, func() { _ = holder.Process.Kill() })
	lockSoon(t, c)()
	equal(t, "lock files", len(filesUnder(t, c.Dir(), "locks")), 0)
}

func TestKilledWritersLeaveAValidCache(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	random := rand.New(rand.NewPCG(1, 1))
	rounds := 25
	if testing.Short() {
		rounds = 5
	}
	for range rounds {
		writer := start(t, "churn", c)
		equal(t, "writer", writer.line(), "started")
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		writer.kill()

		problems, err := c.Verify(t.Context())
		ok(t, err)
		equal(t, "problems", len(problems), 0)
		s, err := c.Stats(t.Context())
		ok(t, err)
		l, err := readLedger(c)
		ok(t, err)
		equal(t, "the ledger counts too little", l.Size < s.Size, false)
	}
}
