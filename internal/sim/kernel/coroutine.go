package kernel

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/goroutine"
	"github.com/dst/dst/internal/sim/race"
)

// releaseBatch is how many exited coroutines are released at once. Each adds a
// nested Goexit to the releasing goroutine, so the batch also bounds its stack.
const releaseBatch = 64

// coroutine is a goroutine that runs one task after another, so that a short
// task costs neither a new goroutine nor the growth of its stack.
type coroutine struct {
	task  *Task
	state goroutine.State

	// Plain mode switches through iter.Pull; see pull.go.
	own         pull  // the Pull that created this goroutine
	suspendedIn *pull // the Pull to call in order to resume it

	g unsafe.Pointer // the runtime's goroutine, in native mode
	// globals is the package-level variables that the goroutine now uses, in native
	// mode.
	globals *abi.Globals
}

// resume runs t, and any tasks that it hands off to, until the scheduler is needed.
func (k *Kernel) resume(t *Task) {
	if t.co == nil {
		k.attach(t)
	}
	k.current, t.state = t, taskRunning
	if k.native != nil {
		k.native.resume(t)
		return
	}
	k.switchTo(&k.scheduler, t.co)
	k.current = nil
	if len(k.exited) >= releaseBatch {
		k.release(k.exited)
		k.exited = nil
	}
}

// attach gives a task that has not yet run a goroutine to run on.
func (k *Kernel) attach(t *Task) {
	if n := len(k.idle); n > 0 {
		t.co, k.idle = k.idle[n-1], k.idle[:n-1]
	} else if k.native != nil {
		t.co = k.native.newCoroutine()
	} else {
		t.co = k.newCoroutine()
	}
	t.co.task = t
}

// newCoroutine is for plain mode. native.go has the other kind.
func (k *Kernel) newCoroutine() *coroutine {
	c := &coroutine{}
	c.suspendedIn, c.own.suspended = &c.own, c
	leave := func(list *[]*coroutine) {
		c.state.UnlockThread()
		k.finish(c.task)
		k.ended, c.task = c.task, nil
		*list = append(*list, c)
		k.switchTo(c, &k.scheduler)
	}
	c.own.next, _ = iter.Pull(func(yield func(struct{}) bool) {
		c.own.yield, c.state = yield, goroutine.Current()
		if k.liveTasks < manyTasks {
			growStack(false, 0)
		}
		// If a task calls Goexit, iter.Pull would end the scheduler's goroutine
		// too. Suspend here instead, once the task's own deferred calls have run.
		defer func() {
			if c.task != nil {
				leave(&k.exited)
			}
		}()
		for c.task != nil {
			k.runBody(c.task)
			leave(&k.idle)
		}
	})
	return c
}

// manyTasks is the number above which stacks start small, to save memory.
const manyTasks = 1024

// growStack takes the stack to 16 KiB while it is shallow. Growing it later, step
// by step, would copy and adjust every frame each time. Having the array in the frame
// is enough, so callers pass false and spare the cost of clearing it.
//
//go:noinline
func growStack(use bool, i int) byte {
	if !use {
		return 0
	}
	var room [8 << 10]byte
	return room[i]
}

func (k *Kernel) runBody(t *Task) {
	defer k.recoverTask(t)
	body := t.body
	t.body = nil // What it captured must not look reachable to the search for leaks.
	race.Program(body)
}

func (k *Kernel) releaseCoroutines() {
	if k.native == nil {
		k.release(slices.Concat(k.exited, k.idle))
		return
	}
	for _, c := range k.idle {
		k.native.runtime.Destroy(c.g)
	}
}
