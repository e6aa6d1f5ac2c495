package simtest

import (
	"os"
	"testing"

	"github.com/dst/dst/internal/sim/native"
)

// RequireNative skips a test that needs native mode, unless it runs under
// "detsim test". If DETSIM_REQUIRE_NATIVE=1 it fails the test instead, so that
// CI cannot pass by skipping.
func RequireNative(tb testing.TB) {
	tb.Helper()
	if !native.Enabled() {
		skipUnlessRequired(tb, `needs native mode: run it with "go tool detsim test"`)
	}
}

func skipUnlessRequired(tb testing.TB, why string) {
	tb.Helper()
	switch value := os.Getenv("DETSIM_REQUIRE_NATIVE"); value {
	case "", "0":
		tb.Skip(why)
	case "1":
		tb.Fatal(why)
	default:
		tb.Fatalf("DETSIM_REQUIRE_NATIVE is %q: want 0 or 1", value)
	}
}

// AllowRealIO lets simulated goroutines write real files, open real sockets,
// ask real DNS and start processes, each of which fails a run in native mode.
// No fault reaches such I/O, the whole simulation stands still while it blocks,
// and a seed replays only if the answers are the same. To allow one call, make
// it inside [T.Outside].
func AllowRealIO() Option { return Option{func(c *config) { c.native.AllowRealIO = true }} }
