package kernel

import "github.com/dst/dst/internal/sim/race"

// Call runs f as a new task of the caller's process, and returns when that task
// has ended. A run that has stopped lets the running task go on until it waits.
// These two count as one task for that, so the caller sees how f failed.
// The origin becomes the new task's Origin.
func (k *Kernel) Call(name string, origin uintptr, f func()) {
	caller := k.blockable()
	callee := caller.proc.Go(name, func() {
		defer k.passLastStep(caller)
		f()
	})
	callee.Origin = origin
	for k.passLastStep(callee); !callee.Done(); {
		k.Wait(&callee.joiners, name+" to end")
	}
	race.Acquire(callee)
}

func (k *Kernel) passLastStep(to *Task) {
	if k.stopped && !to.proc.dead {
		k.chosen = to
	}
}
