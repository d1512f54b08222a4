package cache

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/clkit/clkit/internal/sharedfile"
)

// A warning is logged once for each cause, since a bad directory fails every
// build alike.
type warning struct{ message, cause string }

func (c *Cache) log() *slog.Logger {
	if c.logger == nil {
		return slog.Default()
	}
	return c.logger
}

func (c *Cache) warnOnce(message, cause string, attrs ...any) {
	if _, repeated := c.warned.LoadOrStore(warning{message, cause}, true); !repeated {
		c.log().Warn(message, attrs...)
	}
}

// warn reports trouble with the cache's own directory.
func (c *Cache) warn(err error) {
	c.warnOnce("clkit: compiled kernels are not being cached", rootCause(err).Error(), "dir", c.dir, "error", err)
}

// rootCause is err without the paths and labels that differ from build to build.
func rootCause(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return rootCause(joined.Unwrap()[0])
	}
	if inner := errors.Unwrap(err); inner != nil {
		return rootCause(inner)
	}
	return err
}

// writeFailed adds the fix to a failed write, and warns of it.
func (c *Cache) writeFailed(err error) error {
	err = unwritable(err)
	c.warn(err)
	return err
}

func unwritable(err error) error {
	if errors.Is(err, ErrUntrusted) || errors.Is(err, errNoDir) || errors.Is(err, ErrNewerFormat) {
		return err // these name their own fix
	}
	if errors.Is(err, sharedfile.ErrInUse) {
		return fmt.Errorf("cannot write to the cache: %w; close that program, or have it leave the directory alone", err)
	}
	return fmt.Errorf("cannot write to the cache: %w; make room, fix its permissions or set %s to another directory", err, envDir)
}
