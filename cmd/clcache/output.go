package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/clkit/clkit/cache"
)

func wantsJSON(cmd *cobra.Command) bool {
	on, _ := cmd.Flags().GetBool("json") // the root command defines it
	return on
}

// report prints a command's result: value under --json, and otherwise what text writes.
func report[T any](cmd *cobra.Command, value T, text func(w io.Writer)) error {
	w := bufio.NewWriter(cmd.OutOrStdout())
	if wantsJSON(cmd) {
		encoded, err := encodeJSON(value, "  ")
		if err != nil {
			return err
		}
		printLine(w, encoded)
	} else {
		text(w)
	}
	return w.Flush()
}

// printf and printLine write to a report's buffer, which keeps an error for its Flush.
func printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }
func printLine(w io.Writer, words ...string)         { printf(w, "%s\n", strings.Join(words, " ")) }

// encodeJSON also escapes the control characters that JSON itself allows.
func encodeJSON[T any](value T, indent string) (string, error) {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return escape(strings.TrimSpace(b.String()), "\n", func(r rune) (escaped string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	}), err
}

// A jsonArray writes its elements as they come, one in each line.
type jsonArray[T any] struct {
	w      io.Writer
	length int
	err    error
}

func (a *jsonArray[T]) add(value T) {
	separator := ",\n"
	if a.length++; a.length == 1 {
		separator = "[\n"
	}
	encoded, err := encodeJSON(value, "")
	a.err = cmp.Or(a.err, err)
	printf(a.w, "%s%s", separator, encoded)
}

func (a *jsonArray[T]) finish() error {
	if a.length == 0 {
		printf(a.w, "[]")
	} else {
		printf(a.w, "\n]")
	}
	return a.err
}

// orEmpty makes a nil slice print as [] and not as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// safe makes text fit to print within one line of a terminal.
func safe(text string) string { return escape(text, "", goEscape) }

// safeLines is safe for text that may have several lines, such as a compiler's log.
func safeLines(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t", goEscape)
}

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

func escape(text, keep string, spell func(rune) string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || strings.ContainsRune(keep, r) {
			b.WriteRune(r)
		} else {
			b.WriteString(spell(r))
		}
	}
	return b.String()
}

// A table aligns columns and makes its cells safe. It holds its rows until flush.
type table struct{ w *tabwriter.Writer }

func newTable(w io.Writer) table { return table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = safe(cell)
	}
	printLine(t.w, strings.TrimRight(strings.Join(escaped, "\t"), "\t"))
}

// flush leaves a write error to the bufio.Writer below, which keeps it.
func (t table) flush() { _ = t.w.Flush() }

// shortIDLength is enough to be unique among millions of entries.
const shortIDLength = 12

func shortID(k cache.Key) string { return k.String()[:shortIDLength] }

func byteSize(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// count gives "1 entry" or "2 entries".
func count(n int, noun string) string { return english.Plural(n, noun, "") }

// failures returns an error such as "2 programs failed", unless no result is bad.
func failures[T any](results []T, noun, verb string, bad func(T) bool) error {
	if n := len(results) - len(slices.DeleteFunc(slices.Clone(results), bad)); n > 0 {
		return fmt.Errorf("%s %s", count(n, noun), verb)
	}
	return nil
}

// idOf is the JSON form of a key that may be unknown.
func idOf(k cache.Key) string {
	if k == (cache.Key{}) {
		return ""
	}
	return k.String()
}

// roughly drops the digits of a duration that nobody reads.
func roughly(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(100 * time.Millisecond).String()
}
