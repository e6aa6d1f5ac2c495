//go:build race

// This file has the race detector's vector clocks, which track happens-before.

package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// detsimMaxSlots bounds the length of a vector clock. Beyond it threads share
// slots, which can hide a race between two of them, but never invents one.
const detsimMaxSlots = 512

// detsimClock holds, for each slot, the latest epoch that happened before.
type detsimClock struct {
	epochs *detsimEpochs
	size   uintptr
}

type detsimEpochs struct {
	_  sys.NotInHeap
	of [detsimMaxSlots]uint32
}

func (c *detsimClock) slice() []uint32 {
	if c.size == 0 {
		return nil
	}
	return unsafe.Slice((*uint32)(unsafe.Pointer(c.epochs)), c.size)
}

//go:nosplit
func (c *detsimClock) at(slot uint16) uint32 {
	if uintptr(slot) >= c.size {
		return 0
	}
	return c.epochs.of[slot%detsimMaxSlots]
}

func (c *detsimClock) grow(size uintptr) {
	if size <= c.size {
		return
	}
	bytes := detsimBlockSize(4 * size)
	grown := detsimClock{(*detsimEpochs)(detsimRun.memory.alloc(bytes)), bytes / 4}
	if c.size != 0 {
		memmove(unsafe.Pointer(grown.epochs), unsafe.Pointer(c.epochs), 4*c.size)
	}
	c.free()
	*c = grown
}

func (c *detsimClock) free() {
	if c.size != 0 {
		detsimRun.memory.free(unsafe.Pointer(c.epochs), 4*c.size)
	}
}

func (c *detsimClock) join(other *detsimClock) {
	if c.size < other.size {
		c.grow(other.size)
	}
	from := other.slice()
	to := c.slice()[:len(from)]
	for i, epoch := range from {
		to[i] = max(to[i], epoch)
	}
}

func (c *detsimClock) set(other *detsimClock) {
	if c.size != other.size {
		c.grow(other.size)
		clear(c.slice()[other.size:])
	}
	if other.size != 0 {
		memmove(unsafe.Pointer(c.epochs), unsafe.Pointer(other.epochs), 4*other.size)
	}
}

// detsimClockSlots hands out the positions in vector clocks.
type detsimClockSlots struct {
	slots [detsimMaxSlots]struct {
		epoch, lastAccess uint32
		threads           int32
	}
	used, next uint16
}

func (s *detsimClockSlots) assign(t *detsimThread) {
	t.slot = s.choose(t.clock)
	s.slots[t.slot].threads++
	t.clock.grow(uintptr(t.slot) + 1)
	t.tick()
}

// choose prefers a slot whose every access happened before the new thread began:
// to go on counting in that one loses nothing.
func (s *detsimClockSlots) choose(clock *detsimClock) uint16 {
	for i := range s.used {
		if slot := &s.slots[i]; slot.threads == 0 && slot.lastAccess <= clock.at(i) {
			return i
		}
	}
	if s.used < detsimMaxSlots {
		s.used++
		return s.used - 1
	}
	for range detsimMaxSlots + 1 {
		s.next = (s.next + 1) % detsimMaxSlots
		if s.slots[s.next].threads == 0 {
			break
		}
	}
	return s.next
}

// tick begins an epoch, so that no release so far covers t's further accesses.
func (t *detsimThread) tick() {
	slot := &detsimRun.slots.slots[t.slot]
	slot.epoch++
	detsimRun.ticks++
	t.epoch, t.stamp = slot.epoch, detsimRun.ticks
	t.clock.epochs.of[t.slot] = t.epoch
}

// detsimSync is an address that threads have released to.
type detsimSync struct {
	_     sys.NotInHeap
	clock detsimClock
	// knownTo is a checked thread whose clock is not behind this one.
	knownTo *detsimIdentity

	// Fork sets these.
	inherited, harness bool
	startedAt          *detsimStack
}

func (s *detsimSync) free() {
	s.clock.free()
	detsimRun.memory.free(unsafe.Pointer(s), unsafe.Sizeof(*s))
}

type detsimSyncOp uint8

const (
	detsimAcquire detsimSyncOp = 1 << iota
	detsimRelease
	detsimMerge // with a release: keep the earlier releases
	// detsimExchange is for a channel's buffer: release, and acquire what was there before.
	detsimExchange
)

func (t *detsimThread) synchronize(addr uintptr, op detsimSyncOp) {
	s := detsimShadow.syncAt(addr, op != detsimAcquire)
	if s == nil {
		return
	}
	known := s.knownTo == t.detsimIdentity
	switch {
	case op == detsimExchange && !known:
		earlier := s.clock
		s.clock = detsimClock{}
		t.publish(&s.clock, false)
		t.clock.join(&earlier)
		earlier.free()
	case op&detsimMerge != 0 && !known:
		t.publish(&s.clock, true)
		s.knownTo = nil
		return
	default:
		if op&detsimAcquire != 0 && !known {
			t.clock.join(&s.clock)
		}
		if op != detsimAcquire {
			t.publish(&s.clock, false)
		}
	}
	s.knownTo = nil
	if t.checked {
		s.knownTo = t.detsimIdentity
	}
}

func (t *detsimThread) publish(to *detsimClock, merge bool) {
	if merge {
		to.join(t.clock)
	} else {
		to.set(t.clock)
	}
	if t.checked {
		t.tick()
	}
}
