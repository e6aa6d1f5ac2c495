//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// caller makes system calls on a simulated process or, if that is nil, on the
// real kernel, so that one test can hold both to the same expectations.
type caller struct{ *Process }

//go:uintptrescapes
func (c caller) call(number uintptr, args ...uintptr) (int, syscall.Errno) {
	var a [6]uintptr
	copy(a[:], args)
	if c.Process == nil {
		n, _, errno := syscall.Syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
		return int(n), errno
	}
	n, errno := c.Serve(number, &a, Stack{})
	return int(n), errno
}

// simulate runs f as a process on the test's own host, with no faults. To add
// hosts, call New on the boots that w.AddHost starts.
func simulate(seed uint64, f func(w *world.World, p *Process)) kernel.Result {
	w := world.New(kernel.New(kernel.Config{Seed: seed, TimeLimit: time.Hour}))
	return w.Run(func(b *world.Boot) { f(w, New(b, new(Platform), Config{})) })
}

// onBoth runs f against the real kernel and against a simulated process.
func onBoth(t *testing.T, f func(t *testing.T, c caller)) {
	t.Run("real", func(t *testing.T) { f(t, caller{}) })
	t.Run("simulated", func(t *testing.T) {
		require.Nil(t, simulate(1, func(_ *world.World, p *Process) { f(t, caller{p}) }).Failure)
	})
}
