package simtest

import (
	"io"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/world"
)

type tb = testing.TB

// T is the test's handle on one run. It is a [testing.TB] whose failures,
// logs and clean-ups belong to this seed, and any task may use it.
type T struct {
	tb
	*run
	sub *subtest // nil unless [T.Run] made this T

	cleanups []func()
	running  []*T // its subtests that are under way
	exiting  bool // a FailNow or a SkipNow has ended a task
}

// run is what a T shares with its subtests.
type run struct {
	sim     *simulation
	kernel  *kernel.Kernel
	world   *world.World
	boot    *world.Boot
	env     detsim.Env
	outcome *trial.Outcome

	hosts   []*Host   // in order of creation, after the test's own
	helpers []uintptr // the calls of Helper
	streams map[string]*rand.Rand
	named   map[string]bool // by UniqueName
	spans   int64           // how many have begun
	pending []*pendingCheck
	leeway  time.Duration // that Prolong has added to the bounds of Eventually

	recorded, verbose bool
	concurrent        bool           // other runs may be under way in this process
	afterword         []string       // what the test said once it had failed
	undo              []func() error // its changes to the real process
	undescribed       *callbackPanic // the first in a function that makes text for a recorder

	awaited *preparation // what the run has ended to wait for

	subtestNames  map[string]int // how often each has been asked for
	failedSubtest string
}

func (t *T) main(b *world.Boot) {
	t.boot, t.env = b, detsim.NewEnv(b.Context())
	t.kernel.Finally(func() bool { b.Cancel(); return t.nextToCleanUp() != nil }, t.cleanUp)
	defer t.checkLeaks()
	defer t.cleanUp()
	defer b.Cancel()
	returned := false
	defer func() { t.judgeExit(recover(), returned) }()
	t.sim.body(t)
	t.world.CheckExits()
	returned = true
}

func (t *T) checkLeaks() {
	if k := t.kernel; k.ChecksLeaks() && !k.Stopped() && !k.CallerIsDead() {
		t.world.CheckLeaks()
		native.FailIfUnwakeable()
	}
}

// judgeExit fails the run if the function of t panicked, or ended in a way that is
// not accounted for. It precedes the clean-ups, which could hide a panic by skipping
// or waiting.
func (t *T) judgeExit(recovered any, accountedFor bool) (panicked bool) {
	switch {
	case t.kernel.CallerIsDead():
	case recovered != nil:
		t.kernel.FailPanic(recovered)
		return true
	case !accountedFor && !t.kernel.Stopped():
		t.kernel.FailHere(kernel.PropertyGoexit, "the test's function ended with runtime.Goexit; "+
			"to fail or skip a run, use its *simtest.T and not the *testing.T around it")
	}
	return false
}

// endIfDead ends the calling task if its host is dead. Such a task is only running its deferred
// calls, and must not change the run.
func (t *T) endIfDead() {
	if t.kernel.CallerIsDead() {
		t.kernel.Exit()
	}
}

// Env is that of the test's own host, which is named "test". It can reach the
// other hosts, and is never crashed or cut off.
func (t *T) Env() detsim.Env { return t.env }

// Seed is the seed of this run.
func (t *T) Seed() uint64 { return t.kernel.Seed() }

// Now is the true simulated time since the run began. No host's clock is this.
func (t *T) Now() time.Duration { return t.kernel.Now() }

// Rand returns the random stream with this name. Drawing from one stream never
// shifts another, so give each client its own: failures then shrink further.
func (t *T) Rand(name string) *rand.Rand {
	r := t.streams[name]
	if r == nil {
		if t.streams == nil {
			t.streams = map[string]*rand.Rand{}
		}
		stream := t.kernel.Stream("test", name)
		t.kernel.Reseedable(&stream)
		r = rand.New(&stream)
		t.streams[name] = r
	}
	return r
}

// Op marks a client operation that the shrinker may drop: skip the operation
// if it returns false. Draw the operation's arguments before asking, so that
// the others keep theirs. Use one name for each client, not for each operation.
func (t *T) Op(name string) bool {
	return settled(t, t.kernel.Op(name))
}

// Step records an action and checks the invariants, for a driver that calls
// the system directly and never waits. The fingerprint, any number that tells
// actions apart, enters the digest. Describe is called only for a report.
func (t *T) Step(fingerprint uint64, describe func() string) {
	k := t.kernel
	var text string
	t.endIfDead()
	if k.Recording() {
		k.Describe(func() { text = t.describe("Step", describe) })
	}
	k.Emit(t.event(kernel.KindAction, int64(fingerprint)), text)
	k.CheckNow()
	if k.Stopped() {
		runtime.Goexit()
	}
}

// event belongs to the host that is running.
func (t *T) event(kind kernel.Kind, a int64) kernel.Event {
	p := t.boot.Proc
	if task := t.kernel.Current(); task != nil {
		p = task.Proc()
	}
	return kernel.Event{Kind: kind, Host: p.Host.ID, Peer: kernel.NoHost, A: a}
}

// Describe labels messages in reports. The function is given each datagram,
// and each write to a stream, and may return "" for one it cannot read.
func (t *T) Describe(describe func(payload []byte) string) {
	t.world.Net.Describe = nil
	if describe != nil {
		t.world.Net.Describe = func(payload []byte) (label string) {
			native.WithRealGlobals(func() { label = t.describe("Describe", func() string { return describe(payload) }) })
			return label
		}
	}
}

// Outside runs f with the simulation standing still and the watchdog off. It
// is for a long check of what the run recorded, or for real I/O. F may start
// goroutines and use real time, but must not touch the simulation.
func (t *T) Outside(f func()) { t.kernel.Outside(f) }

// Attach offers a file, such as "history.html", to the report on this run.
// Write is called after the run, and only if it has failed.
func (t *T) Attach(name string, write func(io.Writer) error) {
	t.outcome.Attachments = append(t.outcome.Attachments, trial.Attachment{Name: name, Write: func(w io.Writer) (err error) {
		if p := catch("Attach", func() { err = write(w) }); p != nil {
			return p
		}
		return err
	}})
}
