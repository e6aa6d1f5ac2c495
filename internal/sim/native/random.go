package native

import (
	"runtime"

	"github.com/dst/dst/internal/sim/kernel"
)

func random() uint64 {
	if sim.k.Describing() {
		return sim.describing.Uint64()
	}
	if inFirstUse() {
		return currentTask().firstUse.Uint64()
	}
	return currentProcess().random.Uint64()
}

// firstUse begins the function of a sync.Once that outlives the run. Only one run
// in a test binary executes that function, so it gets random numbers that depend
// on no seed. Its result is then the same whichever run that is, and the host's
// own stream is not shifted.
func firstUse(pc uintptr) (end func()) {
	t := currentTask()
	outer, r := t.firstUse, kernel.Rand{}.Split(kernel.HashString(runtime.FuncForPC(pc).Name()))
	t.firstUse = &r
	return func() { t.firstUse = outer }
}

func inFirstUse() bool {
	t := sim.k.Current()
	return (t == nil || t.Native != nil) && taskOf(t).firstUse != nil
}

// mapOrder decides where a range over a map starts. It hashes the number of events
// so far. A stream would be shifted by code that ranges over maps to fill a shared
// cache, which only the first run in a test binary does.
type mapOrder struct {
	salt   kernel.Rand
	event  uint64
	ranges uint64 // since that event
}

// retryAfter is how many ranges between two events show a loop that is waiting
// for a different order.
const retryAfter = 1 << 16

func orderOfMap() uint64 {
	o := &sim.order
	if inFirstUse() || sim.k.Describing() {
		return 0
	}
	if event := sim.k.Events(); event != o.event {
		o.event, o.ranges = event, 0
	}
	o.ranges++
	r := o.salt.Split(o.event)
	if o.ranges > retryAfter {
		r = r.Split(o.ranges)
	}
	return r.Uint64()
}
