package main

import (
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clkit/clkit/cache"
)

func init() {
	scriptCommands["entry"] = scriptEntry
	scriptCommands["age"] = scriptAge
	scriptCommands["roomfor"] = scriptRoomFor
	scriptCommands["rewrite"] = scriptRewrite
	scriptCommands["anylibrary"] = scriptAnyLibrary
}

func scriptCache(ts *testscript.TestScript) *cache.Cache {
	c, err := cache.Open(cache.Dir(ts.Getenv("CLKIT_CACHE_DIR")))
	ts.Check(err)
	ts.Check(c.Close()) // so that it does nothing in the background
	return c
}

func scriptKey(ts *testscript.TestScript, id string) (k cache.Key) {
	ts.Check(k.UnmarshalText([]byte(id)))
	return k
}

// scriptEntry is "entry VARIABLE LABEL VERSION DEVICE STATE DAYS", with Go's
// escapes. It stores an entry, and its id in VARIABLE and VARIABLE_SHORT.
func scriptEntry(ts *testscript.TestScript, _ bool, args []string) {
	text := func(i int) string {
		s, err := strconv.Unquote(`"` + args[i] + `"`)
		ts.Check(err)
		return s
	}
	e := &cache.Entry{Info: cache.Info{Label: text(1), Kernels: []string{text(1)}, Inputs: cache.Inputs{
		Version: text(2), Fingerprint: cache.Fingerprint{Platform: "Platform", Device: text(3), Driver: "1.0"},
	}}}
	copy(e.Inputs.Source[:], text(1))
	ts.Check(e.State.UnmarshalText([]byte(args[4])))
	e.SetPart(cache.PartLog, []byte(text(1)))
	if e.State != cache.Pending {
		e.SetPart(cache.PartBinary, []byte("binary"))
	}
	ts.Check(scriptCache(ts).Put(e))
	key := e.Inputs.Key()
	ts.Setenv(args[0], key.String())
	ts.Setenv(args[0]+"_SHORT", shortID(key))
	scriptAge(ts, false, []string{key.String(), args[5]})
}

// scriptAge is "age ID DAYS". It sets when an entry was last used.
func scriptAge(ts *testscript.TestScript, _ bool, args []string) {
	days, err := strconv.Atoi(args[1])
	ts.Check(err)
	then := time.Now().AddDate(0, 0, -days)
	ts.Check(os.Chtimes(scriptCache(ts).Path(scriptKey(ts, args[0])), then, then))
}

// scriptRoomFor is "roomfor COUNT SIZE". It caps the cache at their product.
func scriptRoomFor(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := strconv.ParseFloat(args[0], 64)
	ts.Check(err)
	size, err := strconv.ParseFloat(args[1], 64)
	ts.Check(err)
	ts.Setenv("CLKIT_CACHE_MAX", strconv.Itoa(int(entries*size)))
}

// scriptRewrite is "rewrite ID pending|stale". It takes an entry's binary away,
// or gives the entry to an earlier driver and sets STALE to its new id.
func scriptRewrite(ts *testscript.TestScript, _ bool, args []string) {
	c, key := scriptCache(ts), scriptKey(ts, args[0])
	e, err := c.Get(key)
	ts.Check(err)
	if e = e.Clone(); args[1] == "pending" {
		e.State, e.Note = cache.Pending, ""
		e.SetPart(cache.PartBinary, nil)
		e.SetPart(cache.PartMachineCode, nil)
	} else {
		e.Inputs.Fingerprint.Driver = "0.1"
		ts.Setenv("STALE", e.Inputs.Key().String())
		ts.Check(os.Remove(c.Path(key)))
	}
	ts.Check(c.Replace(e))
}

// scriptAnyLibrary is "anylibrary PATH". It makes PATH a shared library that loads.
func scriptAnyLibrary(ts *testscript.TestScript, _ bool, args []string) {
	libc := regexp.MustCompile(`/\S*/(libc[.-]|ld-musl)\S*`).FindString(ts.ReadFile("/proc/self/maps"))
	ts.Check(os.Symlink(libc, ts.MkAbs(args[0])))
}
