package kernel

import (
	"iter"
	"slices"
	"unsafe"
)

// huskBatch is how many exited coroutines are released at once. Each release
// nests a Goexit, so the batch also bounds the stack that this takes.
const huskBatch = 64

// coroutine is a goroutine that runs one task after another, so that a short
// task costs neither a new goroutine nor the growth of its stack.
type coroutine struct {
	task *Task
	seat *seat // where it is parked
	home seat
	g    unsafe.Pointer // in native mode, instead of the seats
}

// resume runs t, and any tasks that it hands off to, until the scheduler is needed.
func (k *Kernel) resume(t *Task) {
	if t.co == nil {
		k.attach(t)
	}
	k.current, t.state = t, taskRunning
	if k.native != nil {
		k.native.resume(t)
		k.ended = k.native.last
		return
	}
	k.switchTo(&k.scheduler, t.co)
	k.current = nil
	if len(k.husks) >= huskBatch {
		k.release(k.husks)
		k.husks = nil
	}
}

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

func (k *Kernel) newCoroutine() *coroutine {
	c := &coroutine{}
	c.seat, c.home.holder = &c.home, c
	leave := func(list *[]*coroutine) {
		k.finish(c.task)
		k.ended, c.task = c.task, nil
		*list = append(*list, c)
		k.switchTo(c, &k.scheduler)
	}
	c.home.next, _ = iter.Pull(func(yield func(struct{}) bool) {
		c.home.yield = yield
		if k.liveTasks < manyTasks {
			growStack(0)
		}
		// iter.Pull would pass a task's Goexit on. Stop here instead, once the
		// task's own deferred calls have run.
		defer func() {
			if c.task != nil {
				leave(&k.husks)
			}
		}()
		for c.task != nil {
			k.runBody(c.task)
			leave(&k.idle)
		}
	})
	return c
}

// manyTasks is where the memory of roomy stacks starts to matter more than time.
const manyTasks = 1024

// growStack takes the stack to 16 KiB while it is shallow. Growing it later, step
// by step, would copy and adjust every frame each time.
//
//go:noinline
func growStack(i int) byte {
	var room [8 << 10]byte
	return room[i]
}

func (k *Kernel) runBody(t *Task) {
	defer k.recoverTask(t)
	t.body()
}

func (k *Kernel) releaseCoroutines() {
	if k.native == nil {
		k.release(slices.Concat(k.husks, k.idle))
		return
	}
	for _, c := range k.idle {
		k.native.runtime.Destroy(c.g)
	}
}
