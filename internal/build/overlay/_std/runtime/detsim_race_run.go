//go:build race

// This file is the simulator's side of the race detector: runs, threads and reports.

package runtime

import (
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

// detsimRun is the state of one run. None outlives it, so a run finds the same
// race in every process.
var detsimRun struct {
	active     atomic.Bool
	found      *bool
	keepStacks bool
	race       [2]detsimAccess // the later first

	memory  detsimArena
	spare   *detsimEntry // a list of those that are free
	slots   detsimClockSlots
	threads int // those that have not ended
	ticks   uint32
	// harness is the one clock of the harness's threads, which take turns.
	harness detsimClock
}

// detsimIdentity is what the record of an access keeps of its thread.
type detsimIdentity struct {
	_         sys.NotInHeap
	owner     RaceOwner
	slot      uint16 // in vector clocks
	startedAt *detsimStack
	live      *detsimThread // nil once it has ended
}

type detsimThread struct {
	_ sys.NotInHeap
	*detsimIdentity
	detsimCalls
	outer *detsimThread // that its goroutine was before Begin

	// Only a thread whose accesses are checked has a slot and an epoch.
	checked, harness bool
	// cached says that detsimRecent may hold its accesses.
	cached   bool
	epoch    uint32
	stamp    uint32 // tells this epoch from all others of the run
	clock    *detsimClock
	ownClock detsimClock
}

func detsimRaces() *Races {
	return &Races{
		Start: detsimRaceStart, Stop: detsimRaceStop, Report: detsimRaceReport, CodeOf: detsimCodeOf,
		Fork: detsimRaceFork, Begin: detsimRaceBegin, End: detsimRaceEnd,
		Acquire: func(key unsafe.Pointer) { detsimRaceAnnounce(key, detsimAcquire) },
		Release: func(key unsafe.Pointer) { detsimRaceAnnounce(key, detsimRelease|detsimMerge) },
		Access:  detsimRaceAccess,
	}
}

func detsimRaceStart(rules []RaceRule, found *bool, keepStacks bool) {
	detsimRun.found, detsimRun.keepStacks, detsimCode.rules = found, keepStacks, rules
	systemstack(func() {
		detsimStartCode()
		detsimStacks.start()
	})
	detsimRun.active.Store(true)
}

func detsimRaceStop() {
	r := &detsimRun
	r.active.Store(false)
	if r.threads != 0 { // A clean-up has left a coroutine behind.
		forEachGRace(func(gp *g) { gp.detsimThread = nil })
	}
	r.found, r.race, r.slots, r.threads, r.harness = nil, [2]detsimAccess{}, detsimClockSlots{}, 0, detsimClock{}
	r.ticks, detsimRecent = 0, [len(detsimRecent)]detsimRecentWord{}
	systemstack(func() {
		detsimShadow.reset()
		r.memory.reset()
		r.spare = nil
	})
}

func detsimRaceReport() (accesses []RaceAccess) {
	for i := range detsimRun.race {
		if a := &detsimRun.race[i]; a.thread != nil {
			lines, stack := a.origin.report()
			accesses = append(accesses, RaceAccess{
				Owner: a.thread.owner, Write: a.kind&detsimWrite != 0, Atomic: a.kind&detsimPlain == 0,
				Lines: lines, Stack: stack, StartedAt: a.thread.startedAt.list(),
			})
		}
	}
	return accesses
}

// detsimRaceFork lets a callback pass on where it was itself set up, which is
// what a reader wants to know about the goroutine of time.AfterFunc.
func detsimRaceFork(key unsafe.Pointer) {
	gp := getg()
	t := gp.detsimThread
	if t == nil || !gp.detsim {
		return
	}
	var pcs [24]uintptr
	n := 0
	if detsimRun.keepStacks {
		n = fpTracebackPCs(unsafe.Pointer(getfp()), pcs[:])
	}
	systemstack(func() {
		s := detsimShadow.syncAt(uintptr(key), true)
		// An observer follows nothing, and nor does a callback that no thread has set up.
		s.inherited = t.top.mode&detsimObserving == 0 && (t.owner.Role != RoleCallback || !t.harness)
		s.harness = t.harness
		s.startedAt = t.startedAt
		if t.owner.Role != RoleCallback {
			s.startedAt = detsimStacks.fromList(pcs[:n])
		}
		t.synchronize(uintptr(key), detsimRelease)
	})
}

func detsimRaceBegin(key unsafe.Pointer, owner RaceOwner) {
	if gp := getg(); gp.detsim {
		systemstack(func() { detsimBeginThread(gp, detsimShadow.syncAt(uintptr(key), false), owner) })
	}
}

// detsimBeginThread takes a nil parent for a thread that the scheduler starts.
func detsimBeginThread(gp *g, parent *detsimSync, owner RaceOwner) {
	r := &detsimRun
	t := (*detsimThread)(r.memory.alloc(unsafe.Sizeof(detsimThread{})))
	t.detsimIdentity = (*detsimIdentity)(r.memory.alloc(unsafe.Sizeof(detsimIdentity{})))
	t.owner, t.live, t.clock = owner, t, &t.ownClock
	t.cached = owner.Role == RoleHost && detsimSanitizerOff
	t.allocate(16 * detsimFrameSize)
	// What has no known parent could be missing an edge, so it counts as the harness's.
	orphan := parent == nil || !parent.inherited
	switch owner.Role {
	case RoleHarness:
		t.harness = true
	case RoleSubtest:
		t.harness = orphan || parent.harness
	case RoleTest, RoleCallback:
		t.harness = orphan
	}
	if t.harness && owner.Role != RoleCallback {
		t.clock = &r.harness
		t.clock.grow(1)
	}
	if parent != nil {
		t.startedAt = parent.startedAt
		t.clock.join(&parent.clock)
	}
	t.checked = !t.harness && owner.Role != RoleCallback
	if t.checked {
		r.slots.assign(t)
	}
	t.outer, gp.detsimThread = gp.detsimThread, t
	r.threads++
}

func detsimRaceEnd(key unsafe.Pointer) {
	gp := getg()
	t := gp.detsimThread
	if t == nil || !gp.detsim {
		return
	}
	if t.outer == nil {
		detsimUndoRaceDisable() // The goroutine goes on to another task.
	}
	systemstack(func() {
		if key != nil {
			t.synchronize(uintptr(key), detsimRelease)
		}
		detsimEndThread(gp)
	})
}

func detsimEndThread(gp *g) {
	r, t := &detsimRun, gp.detsimThread
	gp.detsimThread, t.live = t.outer, nil
	r.threads--
	if t.checked {
		r.slots.slots[t.slot].threads--
	} else {
		r.memory.free(unsafe.Pointer(t.detsimIdentity), unsafe.Sizeof(detsimIdentity{}))
	}
	t.ownClock.free()
	t.detsimCalls.free()
	r.memory.free(unsafe.Pointer(t), unsafe.Sizeof(detsimThread{}))
}

// detsimRaceGoroutineEnded runs on the system stack.
func detsimRaceGoroutineEnded(gp *g) {
	for gp.detsimThread != nil {
		detsimEndThread(gp)
	}
}

// detsimRaceCoroutine starts a thread for the goroutine that iter.Pull has made.
func detsimRaceCoroutine(c *coro) {
	t := getg().detsimThread
	if t == nil {
		return
	}
	owner := t.owner
	if owner.Role == RoleTestFunction {
		owner.Role = RoleSubtest
	}
	if t.top.mode&detsimObserving != 0 {
		owner.Role = RoleCallback
	}
	gp, key := c.gp.ptr(), unsafe.Pointer(c)
	detsimRaceFork(key)
	systemstack(func() { detsimBeginThread(gp, detsimShadow.syncAt(uintptr(key), false), owner) })
	gp.detsimThread.bottom.mode = t.top.mode
}

// detsimAnnouncer returns the caller's thread, unless that is observing the run.
func detsimAnnouncer(p unsafe.Pointer) *detsimThread {
	gp := getg()
	if t := gp.detsimThread; t != nil && gp.detsim && t.top.mode&detsimObserving == 0 && detsimShared(gp, uintptr(p)) {
		return t
	}
	return nil
}

func detsimRaceAnnounce(key unsafe.Pointer, op detsimSyncOp) {
	if t := detsimAnnouncer(key); t != nil {
		systemstack(func() { t.synchronize(uintptr(key), op) })
	}
}

func detsimRaceAccess(p unsafe.Pointer, size uintptr, write bool) {
	kind, pc := detsimPlain, sys.GetCallerPC()
	if write {
		kind |= detsimWrite
	}
	if t := detsimAnnouncer(p); t != nil && t.checked {
		t.check(uintptr(p), size, kind, t.originAt(pc, pc, detsimEffectAt(pc)))
	}
}
