package compute_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/clkit/clkit/cache"
	"github.com/clkit/clkit/compute"
	"github.com/clkit/clkit/internal/testenv"
)

func TestUncheckedStructWarnsOnAMissAndOnAHit(t *testing.T) {
	u := newCacheUser(t)
	src := compute.Source{Code: "typedef struct { int kind; union { int i; float f; }; } tagged_t;\nkernel void k(global tagged_t *t) {}"}
	for _, origin := range []compute.Origin{compute.Compiled, compute.FromDisk} {
		log := new(transcript)
		c := testenv.Context(t, compute.WithCache(cache.Dir(u.dir)), log.at(slog.LevelWarn))
		p := must(c.Build(t.Context(), src))(t)
		check(t, c.Close())
		if p.Origin() != origin || strings.Count(log.String(), "tagged_t is checked only by its size") != 1 {
			t.Errorf("from %v, with the log:\n%s", p.Origin(), log)
		}
	}
}
