package detsim

import (
	"sync"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/race"
)

// Mutex is a lock that a task may hold while it sleeps, waits or does I/O.
// Where none does, a sync.Mutex serves in plain mode too.
type Mutex struct {
	kernel  *kernel.Kernel // nil on a real machine
	holder  *kernel.Proc
	waiters kernel.WaitList

	real sync.Mutex
}

// NewMutex returns an unlocked mutex.
func NewMutex(env Env) *Mutex { return &Mutex{kernel: env.kernel()} }

// Lock takes the lock, waiting until it is free. An invariant that would have
// to wait is tried again after the next step.
func (m *Mutex) Lock() {
	k := m.kernel
	if k == nil {
		m.real.Lock()
		return
	}
	if k.Describing() {
		return // formatting a value for a log must not change the run
	}
	for m.holder != nil && !m.holder.Dead() {
		if t := k.Current(); t != nil && t.Proc() != m.holder {
			k.Join(&m.holder.Death)
		}
		k.Wait(&m.waiters, "a Mutex")
	}
	race.Acquire(m)
	// Nothing else runs during an invariant, and it may be cut short, so it
	// only needs the lock to be free.
	if t := k.Current(); t != nil && !k.CallerIsDead() {
		m.holder = t.Proc()
	}
}

// Unlock frees the lock. It panics if the lock is not held.
func (m *Mutex) Unlock() {
	k := m.kernel
	if k == nil {
		m.real.Unlock()
		return
	}
	t := k.Current()
	if t == nil || k.Describing() || k.CallerIsDead() && m.holder != t.Proc() {
		return
	}
	if m.holder == nil {
		panic("detsim: Unlock of an unlocked Mutex")
	}
	race.Release(m)
	m.holder = nil
	m.waiters.WakeOne()
}
