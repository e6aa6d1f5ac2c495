package native

import (
	"fmt"
	"log"
	"log/slog"
	"math/rand"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/dst/dst/internal/sim/globals"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
	"github.com/dst/dst/internal/sim/world"
)

// process is what the Go runtime and the standard library keep for one kernel.Proc.
type process struct {
	proc    *kernel.Proc
	boot    *world.Boot
	clock   *simclock.Device
	random  kernel.Rand
	globals *globals.Set // nil if it has only the real ones
	// ownGlobals says that it shares no variable of code outside the standard library.
	ownGlobals bool
	slowness   *slowness   // nil unless this run slows the host
	watcher    TestWatcher // nil unless it is a test binary
	command    *Command    // nil unless it is the first process of a T.Process
	runsTests  bool        // it is a child that runs the test binary's main function
	// lastReading is the last value that the process read from its monotonic clock. See
	// readClock.
	lastReading time.Duration
	// briefWaits counts the waits that lengthen goes by, the last at briefWaitAt.
	briefWaits  int
	briefWaitAt time.Duration

	pools      pools
	coroutines []unsafe.Pointer // of iter.Pull; some may have ended
	log        *log.Logger
	slog       atomic.Pointer[slog.Logger]
	seeded     atomic.Pointer[rand.Rand] // nil until it calls rand.Seed

	system // zero unless the process has a simulated operating system
}

func (s *simulation) processOf(proc *kernel.Proc) *process {
	if proc.Native != nil {
		return (*process)(proc.Native)
	}
	b := world.BootOf(proc)
	p := &process{proc: proc, boot: b, clock: b.Host.Clock}
	p.random = s.k.Stream("native", proc.Host.Name).Split(uint64(b.Number))
	if proc != b.Proc {
		p.random = p.random.Split(uint64(proc.Number))
	}
	s.k.Reseedable(&p.random)
	p.slowness = s.slownessOf(proc.Host)
	p.slog.Store(b.Log)
	proc.Native = unsafe.Pointer(p)
	s.processes = append(s.processes, p)
	return p
}

// pretend tells the watcher, if there is one, that the process got a substitute for
// something real.
func (p *process) pretend(what string) {
	if p.watcher != nil {
		p.watcher.StandIn(what)
	}
}

// currentProcess returns the process on whose behalf code is running: the task's, or else
// that of the timer that is firing, or else the test's own.
func currentProcess() *process {
	consultations++
	s := sim
	if t := s.k.Current(); t != nil {
		return s.processOf(t.Proc())
	}
	if s.firing != nil {
		return s.firing
	}
	return s.test
}

// Reap implements kernel.Bridge.
func (s *simulation) Reap() {
	s.locks.reap()
	s.queues.reap()
	s.processes = slices.DeleteFunc(s.processes, func(p *process) bool {
		if !p.proc.Dead() {
			return false
		}
		for _, c := range p.coroutines {
			if g := rt.Suspended(c); g != nil {
				rt.Destroy(g)
			}
		}
		// Timers and sockets may keep the dead process reachable for a long time. Drop its
		// variables, so that its memory can be collected.
		p.coroutines, p.pools, p.globals, p.proc.Globals = nil, nil, nil, nil
		return true
	})
}

// adoptCoroutine notes a goroutine that iter.Pull made, to free it if its process dies.
func adoptCoroutine(c unsafe.Pointer) {
	p := currentProcess()
	if n := len(p.coroutines); n == cap(p.coroutines) {
		p.coroutines = slices.DeleteFunc(p.coroutines, func(c unsafe.Pointer) bool { return rt.Suspended(c) == nil })
		p.coroutines = slices.Grow(p.coroutines, len(p.coroutines))
	}
	p.coroutines = append(p.coroutines, c)
	if b := currentBubble(); b != nil {
		b.coroutines = append(b.coroutines, c)
	}
}

func exit(code int) {
	k, p := sim.k, currentProcess()
	if p == sim.test {
		k.FailHere(kernel.PropertyExit, fmt.Sprintf("the test itself called os.Exit(%d); only a host may", code))
	} else {
		if p.watcher != nil {
			p.watcher.Exiting(code)
		}
		p.exit(code)
	}
	k.Exit()
}

// fatal stands in for an error that would end the real process, and that no recover can
// stop. Like a panic, it is ignored in a dead process.
func fatal(message string) {
	if !sim.k.CallerIsDead() && !currentProcess().crashAsChild("fatal error: "+message) {
		sim.k.FailHere(kernel.PropertyPanic, "fatal error: "+message)
	}
	sim.k.Exit()
}

func hostname() string { return currentProcess().proc.Host.Name }

// local returns the running process's default logger for package log or log/slog. It
// returns nil if the process has its own copy of those packages' variables. For math/rand
// it returns the place for the process's seeded generator.
func local(pkg string) any {
	p := currentProcess()
	if pkg == "math/rand" {
		if sim.k.Describing() || inFirstUse() { // Only some runs of a seed get here.
			return new(atomic.Pointer[rand.Rand])
		}
		return &p.seeded
	}
	if p.globals != nil && p.globals.Scope() >= globals.Process && sim.k.Current() != nil {
		return nil
	}
	if pkg == "log/slog" {
		return &p.slog
	}
	if p.log == nil {
		p.log = log.New(logWriter{p.boot}, "", 0)
	}
	return p.log
}

type logWriter struct{ boot *world.Boot }

func (w logWriter) Write(line []byte) (int, error) {
	w.boot.Host.Output.Add(line)
	w.boot.Log.Info(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}
