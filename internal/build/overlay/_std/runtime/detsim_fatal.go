package runtime

import (
	"internal/abi"
	"unsafe"
)

// detsimFatal fails the run, and does not return, if the caller is simulated and may
// run ordinary Go code.
//
//go:nosplit
func detsimFatal(message string) {
	if gp := getg(); gp.detsim && canPreemptM(gp.m) {
		DetsimHooks.Fatal(*(*string)(noescape(unsafe.Pointer(&message))))
	}
}

func detsimThrow(message string) {
	detsimFatal(message)
	throw(message)
}

// detsimPanicsOnFault is asked about a fault at an address other than nil. The message
// leaves out the address, which differs from one run of a seed to the next.
func detsimPanicsOnFault(gp *g) bool {
	if !gp.paniconfault {
		detsimFatal("fault (the memory is not mapped, or does not allow that access)")
	}
	return gp.paniconfault
}

// detsimStackLimit lets the stack of a simulated goroutine grow past the limit once, to
// make room for failing the run. It runs in newstack, on the system stack.
func detsimStackLimit(gp *g, size uintptr) uintptr {
	if !gp.detsim || size <= maxstacksize {
		return maxstacksize
	}
	// If the goroutine holds a lock of the runtime's, as it does while it allocates,
	// the request to preempt it brings it back to newstack when it has let go.
	gp.detsimOverflowed, gp.preempt = true, true
	detsimDivertOverflow()
	return maxstackceiling
}

// detsimDivertOverflow runs in newstack, whose goroutine stands at the start of a
// function that has no frame yet. So it can resume at the start of another.
func detsimDivertOverflow() {
	mp := getg().m
	if gp := mp.curg; gp != nil && gp.detsimOverflowed && gp.detsim && canPreemptM(mp) {
		gp.detsimOverflowed, gp.sched.pc = false, abi.FuncPCABIInternal(detsimStackOverflow)
	}
}

func detsimStackOverflow() { DetsimHooks.Fatal("stack overflow") }

// detsimInOneObject settles the commonest of the pointer checks that -race turns on, with at
// most one look-up where Go makes two. It returns false if it cannot tell.
func detsimInOneObject(p, size uintptr) bool {
	if d := &firstmoduledata; size <= 8-p%8 || d.types <= p && p < d.etypes && size <= d.etypes-p {
		return true
	}
	s := spanOfHeap(p)
	return s != nil && size <= s.base()+(s.objIndex(p)+1)*s.elemsize-p
}
