// Package detsim is what a program needs in order to run both for real and in
// a deterministic simulation.
//
// The program takes an [Env] and reaches the clock, the network and the disk
// only through it. In production that is NewEnv(context.Background()). In a
// test, package simtest hands each simulated host its own.
//
// In plain mode, under stock "go test", the program must also start goroutines
// and wait through the Env: [Env.Go], [Env.Wait], [Queue] and [Mutex] stand in
// for go, select, channels and a sync.Mutex that is held while waiting. In
// native mode, under "detsim test", ordinary Go works as well.
package detsim

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"os"

	"github.com/dst/dst/detsim/clock"
	"github.com/dst/dst/detsim/disk"
	"github.com/dst/dst/detsim/net"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// Env is a program's view of the machine that it runs on. Pass it by value. To
// wrap a device, assign to the field of a copy.
type Env struct {
	// Name is the host's name.
	Name  string
	Clock clock.Clock
	Net   net.Network
	Disk  disk.FS
	// Log, in a simulation, writes to the run's events in simulated time.
	Log *slog.Logger
	// Rand follows the seed in a simulation. Any task may use it.
	Rand *rand.Rand

	ctx  context.Context
	boot *world.Boot // nil on a real machine
}

// NewEnv returns the Env of the simulated host that ctx comes from or, if it
// comes from none, that of the real machine. Its Context is ctx.
func NewEnv(ctx context.Context) Env {
	if p := kernel.ProcOf(ctx); p != nil {
		b := world.BootOf(p)
		return Env{Name: p.Host.Name, Clock: b.Clock, Net: b.Net, Disk: b.Disk, Log: b.Log, Rand: b.Rand, ctx: ctx, boot: b}
	}
	name, _ := os.Hostname() // a machine with no name can still run
	return Env{
		Name: name, Clock: clock.Real(), Net: net.Real(), Disk: disk.Real(),
		Log: slog.Default(), Rand: rand.New(sharedSource{}), ctx: ctx,
	}
}

// sharedSource is safe for concurrent use, and so a rand.Rand over it is too.
type sharedSource struct{}

func (sharedSource) Uint64() uint64 { return rand.Uint64() }

// Context is cancelled when the program is asked to stop. Sites, probes and
// states find their simulation through it, or a context derived from it.
//
// In plain mode never receive from a context's Done channel: pass [Done] to
// [Env.Wait]. Set deadlines with the Clock, not with package context.
func (e Env) Context() context.Context { return e.ctx }

func (e Env) kernel() *kernel.Kernel {
	if e.boot == nil {
		return nil
	}
	return e.boot.Proc.Kernel
}
