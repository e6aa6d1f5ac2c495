//go:build race

// Under -race two detectors watch a simulated goroutine.
//
// Go's own, ThreadSanitizer, is told that all of them take turns, so it reports
// only their races with goroutines outside. It cannot serve for the rest: what it
// remembers depends on earlier runs, so a race would not replay, and it has no
// notion of boots, so memory that they share would hide races and invent others.
// "detsim explore" has no goroutines outside worth watching, and turns it off.
//
// The detector in the detsim_race files finds races within a boot, with vector
// clocks. This file has its entry points, which take the place of those that the
// compiler's instrumentation calls. They run amid code that must not be preempted,
// and with the runtime's locks held. So they are nosplit, do what needs more room on the
// system stack, and keep their data off the heap. They take no lock, since one
// simulated goroutine runs at a time.

package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

//go:linkname __tsan_read __tsan_read
var __tsan_read byte

//go:linkname __tsan_write __tsan_write
var __tsan_write byte

//go:linkname __tsan_read_range __tsan_read_range
var __tsan_read_range byte

//go:linkname __tsan_write_range __tsan_write_range
var __tsan_write_range byte

//go:linkname __tsan_func_enter __tsan_func_enter
var __tsan_func_enter byte

//go:linkname __tsan_func_exit __tsan_func_exit
var __tsan_func_exit byte

// detsimSanitizerOff keeps everything from ThreadSanitizer. It is settled before any
// instrumented code runs, since a return must not be announced without its call.
var detsimSanitizerOff bool

func init() { detsimSanitizerOff = gogetenv(ExploreVariable) != "" }

//go:nosplit
func detsimSanitize(function *byte, arg0, arg1, arg2, arg3 uintptr) {
	if !detsimSanitizerOff {
		racecall(function, arg0, arg1, arg2, arg3)
	}
}

// The compiler gives no size for a scalar, so its first byte stands for it.

//go:nosplit
func raceread(addr uintptr) {
	gp := getg()
	if detsimOnStack(gp, addr) {
		return
	}
	if w := detsimRecentAt(addr); !w.isOf(gp.detsimThread, addr) || w.read>>(addr%8)&1 == 0 {
		detsimScalarAccessed(addr, detsimPlain, sys.GetCallerPC())
	}
}

//go:nosplit
func racewrite(addr uintptr) {
	gp := getg()
	if detsimOnStack(gp, addr) {
		return
	}
	if w := detsimRecentAt(addr); !w.isOf(gp.detsimThread, addr) || w.written>>(addr%8)&1 == 0 {
		detsimScalarAccessed(addr, detsimPlain|detsimWrite, sys.GetCallerPC())
	}
}

// detsimScalarAccessed is a shortcut through detsimAccessed for the commonest case: under
// explore, a host's thread, in code that has been classified, uses a page that has a shadow.
//
//go:nosplit
func detsimScalarAccessed(addr uintptr, kind detsimKind, pc uintptr) {
	if !isvalidaddr(unsafe.Pointer(addr)) {
		return
	}
	gp := getg()
	if !detsimSanitizerOff {
		function := &__tsan_read
		if kind&detsimWrite != 0 {
			function = &__tsan_write
		}
		racecall(function, gp.racectx, addr, pc, 0)
		detsimAccessed(addr, 1, kind, 0, pc)
		return
	}
	t := gp.detsimThread
	if t == nil || !gp.detsim {
		return
	}
	line := detsimLineOf(pc)
	effect := *line.effect()
	if effect != 0 && t.top.mode.with(effect).ignores(detsimIgnoreAccesses) {
		return
	}
	offset := detsimShadowOffset(addr)
	page := detsimShadow.find(offset)
	if effect == 0 || page == nil || !t.cached || detsimRun.keepStacks {
		detsimAccessed(addr, 1, kind, 0, pc)
		return
	}
	t.checkWord(addr, page.list(offset), 1<<(offset%8), kind, t.top.linesAt(line, effect))
}

//go:nosplit
func racereadrange(addr, size uintptr) {
	if gp := getg(); detsimShared(gp, addr) && !detsimRepeats(gp.detsimThread, addr, size, detsimPlain) {
		detsimSanitize(&__tsan_read_range, gp.racectx, addr, size, sys.GetCallerPC())
		detsimAccessed(addr, size, detsimPlain, 0, sys.GetCallerPC())
	}
}

//go:nosplit
func racewriterange(addr, size uintptr) {
	if gp := getg(); detsimShared(gp, addr) && !detsimRepeats(gp.detsimThread, addr, size, detsimPlain|detsimWrite) {
		detsimSanitize(&__tsan_write_range, gp.racectx, addr, size, sys.GetCallerPC())
		detsimAccessed(addr, size, detsimPlain|detsimWrite, 0, sys.GetCallerPC())
	}
}

// In the next four, pc is the start of a function, and pc+1 stands for a return address.
// The first two follow a racefuncenter for that function's call site.

//go:nosplit
func racereadrangepc1(addr, size, pc uintptr) {
	if !detsimSanitizerOff {
		detsimRealracereadrangepc1(addr, size, pc)
	}
	detsimAccessed(addr, size, detsimPlain, pc+1, pc+1)
}

//go:nosplit
func racewriterangepc1(addr, size, pc uintptr) {
	if !detsimSanitizerOff {
		detsimRealracewriterangepc1(addr, size, pc)
	}
	detsimAccessed(addr, size, detsimPlain|detsimWrite, pc+1, pc+1)
}

//go:nosplit
func racereadpc(addr unsafe.Pointer, callSite, pc uintptr) {
	if !detsimSanitizerOff {
		detsimRealracereadpc(addr, callSite, pc)
	}
	detsimAccessed(uintptr(addr), 1, detsimPlain, callSite, pc+1)
}

//go:nosplit
func racewritepc(addr unsafe.Pointer, callSite, pc uintptr) {
	if !detsimSanitizerOff {
		detsimRealracewritepc(addr, callSite, pc)
	}
	detsimAccessed(uintptr(addr), 1, detsimPlain|detsimWrite, callSite, pc+1)
}

//go:nosplit
func detsimOnStack(gp *g, addr uintptr) bool { return addr-gp.stack.lo < gp.stack.hi-gp.stack.lo }

// detsimShared reports whether another goroutine than gp could use addr.
//
//go:nosplit
func detsimShared(gp *g, addr uintptr) bool {
	return !detsimOnStack(gp, addr) && isvalidaddr(unsafe.Pointer(addr))
}

// detsimAccessed checks an access at pc. If pc is in an uninstrumented function, callSite
// is where that was called, or pc again if that call has been announced, or zero.
//
//go:nosplit
func detsimAccessed(addr, size uintptr, kind detsimKind, callSite, pc uintptr) {
	gp := getg()
	t := gp.detsimThread
	if t == nil || !gp.detsim || !detsimShared(gp, addr) || detsimRepeats(t, addr, size, kind) {
		return
	}
	var effect detsimEffect
	switch callSite {
	case 0:
		callSite, pc, effect = detsimLeaveUninstrumented(pc)
	case pc:
		effect = detsimEffectAt(pc)
	default: // One function of the runtime may have called another.
		callSite, _, effect = detsimLeaveUninstrumented(callSite)
	}
	t.access(addr, size, kind, callSite, pc, effect)
}

// detsimSynchronizing returns gp's thread, if an operation on addr can order it.
//
//go:nosplit
func detsimSynchronizing(gp *g, addr unsafe.Pointer) *detsimThread {
	if gp.detsim && getg().raceignore == 0 && getg().detsim && detsimShared(gp, uintptr(addr)) {
		return gp.detsimThread
	}
	return nil
}

// detsimSynchronized follows each acquire and release that the runtime or package
// sync announces for gp, which a channel operation may do for a waiting goroutine.
//
//go:nosplit
func detsimSynchronized(gp *g, addr unsafe.Pointer, op detsimSyncOp) {
	if t := detsimSynchronizing(gp, addr); t != nil && !t.top.mode.ignores(detsimIgnoreSync) {
		systemstack(func() { t.synchronize(uintptr(addr), op) })
	}
}

// detsimAtomic follows each operation of package sync/atomic.
//
//go:nosplit
func detsimAtomic(addr unsafe.Pointer, size uintptr, op detsimSyncOp, pc uintptr) {
	t := detsimSynchronizing(getg(), addr)
	if t == nil {
		return
	}
	callSite, pc, effect := detsimLeaveUninstrumented(pc)
	if t.top.mode.with(effect).ignores(detsimIgnoreSync) {
		return
	}
	// As in ThreadSanitizer, only a read is ordered after what it acquires.
	if op != detsimAcquire {
		t.access(uintptr(addr), size, detsimWrite, callSite, pc, effect)
	}
	systemstack(func() { t.synchronize(uintptr(addr), op) })
	if op == detsimAcquire {
		t.access(uintptr(addr), size, 0, callSite, pc, effect)
	}
}

// detsimRaceSwitch precedes each switch from the calling goroutine.
func detsimRaceSwitch() {
	detsimRaceOrder()
	if t := getg().detsimThread; t != nil && t.checked && t.owner.Role != RoleHost && t.owner.Role != RoleTest {
		// The harness takes turns with the test's function. If it also followed each
		// goroutine, it would order that before all those that it starts later.
		systemstack(func() { t.publish(&detsimRun.harness, true) })
	}
}

// detsimRaceOrder tells ThreadSanitizer that goroutines take turns, even from
// inside package sync, which has it ignore synchronization.
func detsimRaceOrder() {
	if detsimSanitizerOff {
		return
	}
	gp := getg()
	if gp.raceignore != 0 {
		detsimSanitize(&__tsan_go_ignore_sync_end, gp.racectx, 0, 0, 0)
	}
	detsimSanitize(&__tsan_acquire, gp.racectx, uintptr(unsafe.Pointer(&detsimCoro)), 0, 0)
	detsimSanitize(&__tsan_release_merge, gp.racectx, uintptr(unsafe.Pointer(&detsimCoro)), 0, 0)
	if gp.raceignore != 0 {
		detsimSanitize(&__tsan_go_ignore_sync_begin, gp.racectx, 0, 0, 0)
	}
}

// detsimRaceExit ends the caller for ThreadSanitizer, wherever it stands.
func detsimRaceExit() {
	detsimUndoRaceDisable()
	detsimRaceOrder()
	racegoend()
}

func detsimUndoRaceDisable() {
	for getg().raceignore > 0 {
		RaceEnable()
	}
}
