package kernel

import (
	"unsafe"

	"github.com/dst/dst/internal/sim/overlay/abi"
)

// Bridge is the layer that turns the patched runtime's operations into the
// kernel's.
type Bridge interface {
	// Waiting completes "waiting for …" about t. It runs on t's stack.
	Waiting(t *Task, reason string) string
	// Reap releases what dead processes and unwound invariants still hold.
	Reap()
}

// nativeState runs tasks on goroutines that the patched runtime switches
// between. Unlike iter.Pull's, they can be freed without being unwound, and can
// hand over to each other.
type nativeState struct {
	k         *Kernel
	runtime   *abi.Runtime
	bridge    Bridge
	scheduler unsafe.Pointer // its goroutine, while a task runs
	last      *Task          // whose step ended last
	exited    *coroutine     // left in the middle of a Goexit
	finally   func()
}

// UseRuntime puts the kernel in native mode. It precedes Run.
func (k *Kernel) UseRuntime(rt *abi.Runtime, b Bridge) {
	k.native = &nativeState{k: k, runtime: rt, bridge: b}
}

// Finally has f called as a task of the main task's process once that is dead,
// and again for as long as more says so. It stands in for the main task's
// deferred calls, which run by themselves in plain mode only.
func (k *Kernel) Finally(more func() bool, f func()) {
	if n := k.native; n != nil {
		n.finally = func() {
			for more() {
				n.runDead(k.main.proc, f)
			}
		}
	}
}

func (n *nativeState) runDead(p *Proc, f func()) {
	k := n.k
	t := &Task{proc: p, name: "clean-up", body: f, slot: len(p.tasks)}
	p.tasks = append(p.tasks, t)
	k.liveTasks++
	k.resume(t)
	k.doomed = append(k.doomed, t)
	k.unwindDoomed()
}

// Describe runs a user's code that is called only while recording. In native
// mode, its locks and random numbers then leave no trace on the run.
func (k *Kernel) Describe(f func()) {
	k.describing++
	defer func() { k.describing-- }()
	f()
}

// Describing reports whether the caller is inside Describe.
func (k *Kernel) Describing() bool { return k.describing > 0 }

func (n *nativeState) newCoroutine() *coroutine {
	k, c := n.k, &coroutine{}
	c.g = n.runtime.NewGoroutine(func() {
		defer func() { // Only Goexit gets here.
			k.finish(c.task)
			n.exited = c
			n.leave(c.task)
		}()
		for {
			t := c.task
			k.runBody(t)
			k.finish(t)
			c.task, n.last = nil, t
			k.idle = append(k.idle, c)
			n.runtime.Switch(&c.g, n.scheduler)
		}
	})
	return c
}

func (n *nativeState) resume(t *Task) {
	n.runtime.Switch(&n.scheduler, t.co.g)
	n.k.current = nil
	if n.exited != nil {
		n.runtime.Destroy(n.exited.g)
		n.exited = nil
	}
}

// leave switches from t, which is running, to the scheduler.
func (n *nativeState) leave(t *Task) {
	c := t.co
	if c == nil {
		c = n.exited
	}
	n.last = t
	n.runtime.Switch(&c.g, n.scheduler)
}

func (n *nativeState) suspend(t *Task) {
	if next := n.successor(t); next != nil {
		n.runtime.Switch(&t.co.g, next)
	}
}

// ParkGoroutine is Park in native mode, for a caller that is on goroutine g and
// makes the switch to next itself.
func (k *Kernel) ParkGoroutine(g unsafe.Pointer, reason string) (next unsafe.Pointer) {
	t := k.blockable()
	t.state, t.reason, t.co.g = taskParked, reason, g
	return k.native.successor(t)
}

// successor returns the goroutine that runs after t's step, or nil for t's own.
// It takes the scheduler's turn when all that the turn would do is pick the next
// task, which halves the number of switches.
func (n *nativeState) successor(t *Task) unsafe.Pointer {
	k := n.k
	n.last = t
	if !k.onlyPickIsDue(t) {
		return n.scheduler
	}
	k.tick++
	next := k.runnable[0]
	if len(k.runnable) == 1 && k.priority == nil {
		k.runnable = k.runnable[:0]
	} else {
		next = k.pick()
	}
	if p := next.proc; p.paused || p.dead {
		p.hold(next)
		return n.scheduler
	}
	k.emitStep(next)
	if next.co == nil {
		k.attach(next)
	}
	k.current, next.state = next, taskRunning
	if next == t {
		return nil
	}
	return next.co.g
}

// onlyPickIsDue mirrors what step and loop look at between two steps. The
// watchdog's poke is among them, but changes only who picks. A recorder may
// block, which a goroutine that is in a channel's queue must not.
func (k *Kernel) onlyPickIsDue(t *Task) bool {
	return len(k.runnable) > 0 && len(k.invariants) == 0 && len(t.proc.Host.invariants) == 0 &&
		!k.stopped && !k.attention && k.now < k.gate.due && k.watchers == 0 && k.record == nil &&
		k.tick+1 != k.config.InstantLimit && !k.poked.Load()
}

// destroy ends a task of a dead process where it stands.
func (n *nativeState) destroy(t *Task) {
	k, g := n.k, t.co.g
	stray := n.runtime.Stray(g)
	if stray && !k.Failed() {
		k.Fail(PropertyEscape, "a simulated goroutine waited on a channel that a goroutine outside the simulation served; "+
			"if that is intended, wait inside T.Outside")
		t.wantStack = true
	}
	if t.wantStack {
		n.runtime.Visit(g, func() { k.addStack(t, "waiting for "+n.bridge.Waiting(t, t.reason)) })
	}
	n.runtime.Destroy(g)
	k.finish(t)
}
