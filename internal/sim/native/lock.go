package native

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/overlay/abi"
)

// lock mirrors a sync.Mutex or sync.RWMutex for as long as some task holds it.
// A task first gets this lock, waiting if need be, and then takes the real one,
// which is free. So no task ever waits inside the real lock, where a crash would
// leave it for good.
type lock struct {
	addr    unsafe.Pointer
	holds   []hold // one, unless all are readers
	waiters kernel.WaitList

	collision, older, newer *lock // see lockTable
}

// hold is one task's hold on a lock, or its request for one.
type hold struct {
	task *kernel.Task // nil for an invariant or a timer
	how  int          // abi.HoldMutex or the like
	pc   uintptr
	// shared says that the lock may guard state that other hosts and later runs
	// share, as a package-level lock does. The task is not preempted while it
	// holds one, so that a crash cannot leave that state half changed.
	shared bool
}

var lockNames = [...]string{
	abi.HoldMutex: "sync.Mutex.Lock", abi.HoldWrite: "sync.RWMutex.Lock", abi.HoldRead: "sync.RWMutex.RLock",
}

// newHold begins an attempt to lock, which is a switch point.
func newHold(addr unsafe.Pointer, how int, pc uintptr) hold {
	h := hold{task: sim.k.Current(), how: how, pc: pc}
	if sim.switchOdds != 0 {
		if h.shared = !siteAt(pc).switchable || rt.Static(addr); !h.shared {
			switchPoint(pc)
		}
	}
	return h
}

func acquire(addr unsafe.Pointer, how int, pc uintptr) {
	h := newHold(addr, how, pc)
	l := sim.locks.get(addr)
	if l.tryGrant(h) {
		return
	}
	mustBeAbleToWait()
	t := taskOf(h.task)
	for t.awaited, t.entering, t.wanted = l, l, h; t.awaited != nil; {
		sim.k.Wait(&l.waiters, lockNames[how])
	}
	t.entering = nil
}

func tryAcquire(addr unsafe.Pointer, how int, pc uintptr) bool {
	h := newHold(addr, how, pc)
	return sim.locks.get(addr).tryGrant(h)
}

// tryGrant makes a reader wait behind a writer, as sync.RWMutex does, unless
// that reader cannot wait.
func (l *lock) tryGrant(h hold) bool {
	if !l.admits(h) || !l.waiters.Empty() && h.task != nil && !sim.k.Describing() {
		return false
	}
	l.grant(h)
	return true
}

func (l *lock) admits(h hold) bool {
	return len(l.holds) == 0 || h.how == abi.HoldRead && l.holds[0].how == abi.HoldRead
}

func (l *lock) grant(h hold) {
	l.holds = append(l.holds, h)
	if h.shared {
		taskOf(h.task).sharedLocks++
	}
}

// release ignores a lock that was taken outside the simulation.
func release(addr unsafe.Pointer, pc uintptr) {
	l := sim.locks.find(addr)
	if l == nil {
		return
	}
	i := 0
	if len(l.holds) > 1 {
		// Any goroutine may unlock, so fall back on a reader of the same host.
		t, p := sim.k.Current(), currentProcess().proc
		if i = slices.IndexFunc(l.holds, func(h hold) bool { return h.task == t }); i < 0 {
			i = max(0, slices.IndexFunc(l.holds, func(h hold) bool { return h.task != nil && h.task.Proc() == p }))
		}
	}
	shared := l.holds[i].shared
	l.drop(i)
	l.handOver()
	if sim.switchOdds != 0 && !shared {
		switchPoint(pc)
	}
}

func (l *lock) drop(i int) {
	if h := &l.holds[i]; h.shared {
		taskOf(h.task).sharedLocks--
	}
	last := len(l.holds) - 1
	l.holds[i], l.holds[last] = l.holds[last], hold{}
	l.holds = l.holds[:last]
}

// handOver serves waiters in order. A real mutex lets a newcomer overtake them,
// but only for a millisecond, and that newcomer could as well have come first.
func (l *lock) handOver() {
	for waiter := l.waiters.First(); waiter != nil; waiter = l.waiters.First() {
		t := taskOf(waiter)
		if !l.admits(t.wanted) {
			break
		}
		l.grant(t.wanted)
		t.awaited = nil
		waiter.Wake()
	}
	if len(l.holds) == 0 {
		sim.locks.remove(l)
	}
}

// reap unlocks on behalf of dead tasks, and of invariants that were unwound.
func (l *lock) reap() {
	for i := len(l.holds) - 1; i >= 0; i-- {
		h := l.holds[i]
		if h.task != nil && !h.task.Proc().Dead() {
			continue
		}
		if taskOf(h.task).entering != l {
			detached(func() { unlock(l.addr, h.how) })
		}
		l.drop(i)
	}
	l.handOver()
}

func unlock(addr unsafe.Pointer, how int) {
	switch how {
	case abi.HoldMutex:
		(*sync.Mutex)(addr).Unlock()
	case abi.HoldWrite:
		(*sync.RWMutex)(addr).Unlock()
	case abi.HoldRead:
		(*sync.RWMutex)(addr).RUnlock()
	}
}

func (l *lock) describe() string {
	var holders []string
	for _, h := range l.holds {
		who := "the scheduler"
		if h.task != nil {
			who = fmt.Sprintf("task %q of %s", h.task.Name(), h.task.Proc().Host.Name)
		}
		holders = append(holders, who+" since "+siteAt(h.pc).position)
	}
	return "held by " + strings.Join(holders, " and ")
}
