package algo

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/expr"
)

// A callerText is an expression as the caller wrote it, and as the compiler saw it.
type callerText struct {
	place, written string
	code           *expr.Code
}

// label is what listings call a program that holds the caller's texts.
func (c *Call) label() string {
	var texts []string
	for _, text := range c.texts {
		texts = append(texts, strings.Join(strings.Fields(text.written), " "))
	}
	const most = 120 // `clcache show` has the whole source
	all := strings.Join(texts, "; ")
	if len(all) > most {
		all = all[:most] + "..."
	}
	return cmp.Or(c.opts.Label, c.opts.Name) + ": " + all
}

var (
	logPosition   = regexp.MustCompile(`\b(expression|predicate|operator):1:(\d+)`)
	ambiguousCall = regexp.MustCompile(`call to '(?:_cl_)?(\w+)' is ambiguous`)
)

// explain puts a build's error in terms of the text that the caller wrote.
func (c *Call) explain(err error) error {
	failure, ok := errors.AsType[*compute.BuildError](err)
	if !ok {
		return err
	}
	explained := *failure
	explained.Log = logPosition.ReplaceAllStringFunc(failure.Log, func(position string) string {
		place, digits, _ := strings.Cut(position, ":1:")
		column, _ := strconv.Atoi(digits)
		for _, text := range c.texts {
			if text.place == place {
				line, column := text.code.Locate(column)
				return fmt.Sprintf("%s:%d:%d", place, line, column)
			}
		}
		return position
	})
	explained.Log = ambiguousCall.ReplaceAllString(explained.Log,
		"call to '$1' is ambiguous; cast its arguments to one type that it takes, as in (uint)x or (float)x")
	return &explained
}
