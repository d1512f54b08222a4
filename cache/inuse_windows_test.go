package cache

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/clkit/clkit/cache/internal/names"
	"github.com/clkit/clkit/internal/sharedfile"
)

// What another program lets others do with the files that it reads.
const (
	nothing      = 0
	onlyRead     = windows.FILE_SHARE_READ
	readAndWrite = onlyRead | windows.FILE_SHARE_WRITE // as os.Open and fopen do
	anything     = readAndWrite | windows.FILE_SHARE_DELETE
)

func init() {
	roles["scan"] = func(*Cache) error {
		share, err := strconv.Atoi(os.Args[1])
		if err != nil {
			return err
		}
		for _, path := range os.Args[2:] {
			if _, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_READ, uint32(share), nil, windows.OPEN_EXISTING, 0, 0); err != nil {
				return err
			}
		}
		fmt.Println("open")
		_, err = io.Copy(io.Discard, os.Stdin)
		return err
	}
}

// scan has another process keep files open until its input is closed.
func scan(t *testing.T, c *Cache, share int, paths ...string) *child {
	t.Helper()
	p := start(t, "scan", c, append([]string{strconv.Itoa(share)}, paths...)...)
	equal(t, "scanner", p.line(), "open")
	return p
}

func TestAScannerIsWaitedFor(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	for _, step := range []func(){
		func() { get(t, c, sampleKey(1)) },
		func() { ok(t, c.Put(sample(1, Ready))) },
		func() { build(t, c, 2); checkLedger(t, c) },
		func() { ok(t, c.Record(sampleRef(1), edition(1))); wantEdition(t, c, 1) },
		func() {
			removed, err := c.Purge(t.Context(), all)
			ok(t, err)
			equal(t, "removed", removed.Entries, 2)
		},
	} {
		p := scan(t, c, nothing, filesUnder(t, c.Dir())...)
		time.AfterFunc(100*time.Millisecond, func() { _ = p.stdin.Close() })
		step()
		ok(t, p.Wait())
	}
}

func TestARecordInUseNeverLeadsToOlderCode(t *testing.T) {
	t.Parallel()
	for share, replaced := range map[int]bool{anything: true, readAndWrite: true, onlyRead: false, nothing: false} {
		t.Run(strconv.Itoa(share), func(t *testing.T) {
			t.Parallel()
			c := openSync(t)
			build(t, c, 1)
			p := scan(t, c, share, filesUnder(t, c.Dir(), "names")...)
			err := c.Record(sampleRef(1), edition(2))
			finish(t, p)
			if later := open(t, Dir(c.Dir())); replaced {
				ok(t, err)
				wantEdition(t, later, 2)
			} else {
				wantErr(t, err, sharedfile.ErrInUse)
				_, _, err = later.LookupName(t.Context(), sampleRef(1), sampleInputs(1).Fingerprint)
				wantErr(t, err, ErrMiss, names.ErrOutdated)
				ok(t, c.Record(sampleRef(1), edition(2)))
				wantEdition(t, later, 2)
			}
		})
	}
}

func TestAnEntryInUseIsNotBlamedOnPermissions(t *testing.T) {
	t.Parallel()
	c := openSync(t)
	build(t, c, 1)
	p := scan(t, c, readAndWrite, c.Path(sampleKey(1)), c.disk.LedgerPath())
	wantText(t, c.Put(sample(1, Ready)), "another program keeps the file open; close that program")
	_, err := c.Purge(t.Context(), all)
	wantErr(t, err, sharedfile.ErrInUse)
	equal(t, "state", get(t, c, sampleKey(1)).State, Binary)
	build(t, c, 2)
	checkLedger(t, c)
	finish(t, p)

	p = scan(t, c, anything, filesUnder(t, c.Dir(), "entries")...)
	ok(t, c.Put(sample(1, Ready)))
	equal(t, "state", get(t, c, sampleKey(1)).State, Ready)
	_, err = c.Purge(t.Context(), all)
	ok(t, err)
	_, err = c.Get(sampleKey(2))
	wantErr(t, err, ErrMiss)
	finish(t, p)
	equal(t, "files", len(filesUnder(t, c.Dir(), "entries"))+len(filesUnder(t, c.Dir(), "tmp")), 0)
}

func TestFilesCopiedFromReadOnlyMediaGiveWay(t *testing.T) {
	c := openSync(t)
	build(t, c, 1)
	for _, path := range filesUnder(t, c.Dir()) {
		ok(t, os.Chmod(path, 0o400))
	}
	ok(t, c.Put(sample(1, Ready)))
	ok(t, c.Record(sampleRef(1), edition(2)))
	wantEdition(t, c, 2)
	checkLedger(t, c)
}
