//go:build unix

package cache

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func init() {
	roles["fill"] = func(c *Cache) error {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: 4096}); err != nil {
			return err
		}
		e := sample(1, Ready)
		e.SetPart(PartMachineCode, noise(100_000))
		fmt.Println(c.Put(e) != nil, c.Put(e) != nil)
		return nil
	}
}

func TestStoppedHolderIsPassed(t *testing.T) {
	t.Parallel()
	c := open(t)
	c.disk.Timeouts.Stuck = 3 * c.disk.Timeouts.Heartbeat / 2
	holder := start(t, "hold", c)
	equal(t, "holder", holder.line(), "held")
	ok(t, holder.Process.Signal(syscall.SIGSTOP))
	lockSoon(t, c)()
	build(t, c, 1)
	get(t, c, sampleKey(1))
}

func TestFullDiskKeepsTheOldEntry(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	p := start(t, "fill", c)
	equal(t, "both writes failed", p.line(), "true true")
	ok(t, p.Wait())
	equal(t, "warnings", strings.Count(p.stderr.String(), "WARN"), 1)
	equal(t, "state", get(t, c, sampleKey(1)).State, Binary)
	equal(t, "temporary files", len(filesUnder(t, c.Dir(), "tmp")), 0)
	checkLedger(t, c)
}
