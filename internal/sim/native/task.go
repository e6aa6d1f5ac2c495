package native

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/dst/dst/internal/sim/kernel"
)

// task is the bridge's part of a kernel task. Most tasks never need one.
type task struct {
	// pinned counts the held locks under which the task is not preempted.
	pinned int
	// firstUse replaces the host's random stream inside a shared sync.Once.
	firstUse *kernel.Rand

	// A waiter is granted a lock first, and takes the real one when it next runs.
	awaited, entering *lock
	wanted            hold

	spins   int
	spunOut time.Duration // when the last call of Gosched ended
}

func taskOf(t *kernel.Task) *task {
	if t == nil {
		return &sim.between
	}
	if t.Native == nil {
		t.Native = unsafe.Pointer(new(task))
	}
	return (*task)(t.Native)
}

func currentTask() *task { return taskOf(sim.k.Current()) }

func spawn(f func(), pc uintptr) bool {
	at := siteAt(pc)
	if at.inRuntime {
		return false
	}
	p := sim.nextGoIn
	if sim.nextGoIn = nil; p == nil {
		p = currentProcess()
	}
	p.proc.Go(at.taskName, f)
	return true
}

func block(g unsafe.Pointer, reason string) (task, next unsafe.Pointer) {
	k := sim.k
	if k.Current() == nil || k.Describing() {
		rt.Abandon()
		refuseToWait()
	}
	task = unsafe.Pointer(k.Current())
	return task, k.ParkGoroutine(g, reason)
}

func ready(t unsafe.Pointer) { (*kernel.Task)(t).Wake() }

// refuseToWait unwinds an invariant, or code that runs only to make text.
func refuseToWait() {
	if sim.k.Describing() {
		panic("detsim: code that runs only while recording must not wait")
	}
	sim.k.Park("")
}

func mustBeAbleToWait() {
	if sim.k.Current() == nil || sim.k.Describing() {
		refuseToWait()
	}
}

// patientSpins is how often a task may yield before time passes, as it would
// while a real goroutine spins.
const patientSpins = 64

func gosched() {
	k := sim.k
	if k.Current() == nil || k.Describing() {
		return
	}
	t := currentTask()
	if t.spunOut != k.Now() {
		t.spins = 0
	}
	if t.spins++; t.spins <= patientSpins {
		k.Yield()
	} else {
		k.Sleep("its turn", min(time.Duration(t.spins-patientSpins)*time.Microsecond, time.Millisecond))
	}
	t.spunOut = k.Now()
}

// Waiting implements kernel.Bridge.
func (s *simulation) Waiting(t *kernel.Task, reason string) string {
	if l := taskOf(t).awaited; l != nil {
		return reason + ", " + l.describe()
	}
	var channels []string
	for _, c := range rt.Channels() {
		origin := "outside the simulation"
		if c.MadeAt != 0 {
			origin = "at " + siteAt(c.MadeAt).position
		}
		channels = append(channels, fmt.Sprintf("chan %s made %s", c.Elem, origin))
	}
	if len(channels) == 0 {
		return reason
	}
	slices.Sort(channels) // A select lists them by address.
	return reason + " on " + strings.Join(channels, ", ")
}
