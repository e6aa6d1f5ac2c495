//go:build race

// This file follows threads' calls, so that the race detector can keep the stack
// of each access, and can tell on whose behalf a function runs.

package runtime

import (
	"internal/goarch"
	"internal/runtime/sys"
	"unsafe"
)

// detsimCalls is a thread's instrumented functions that have not returned. The bottom
// frame stands for what is outside any, and last is the last for which there is room.
type detsimCalls struct {
	top, bottom, last *detsimFrame
}

type detsimFrame struct {
	_        sys.NotInHeap
	callSite uintptr
	stack    *detsimStack // that ends at callSite; nil until it is needed
	// height is how much of the goroutine's stack is in use. It shows which frames
	// a panic has unwound, since those announce no return.
	height  uint32
	program detsimLine // the innermost call site so far that is in the program's own code
	mode    detsimMode
}

const detsimFrameSize = unsafe.Sizeof(detsimFrame{})

//go:nosplit
func (f *detsimFrame) inner() *detsimFrame {
	return (*detsimFrame)(add(unsafe.Pointer(f), detsimFrameSize))
}

// below returns f or, if that is as high as height, its innermost caller that is not.
//
//go:nosplit
func (f *detsimFrame) below(height uintptr) *detsimFrame {
	for uintptr(f.height) >= height {
		f = (*detsimFrame)(unsafe.Pointer(uintptr(unsafe.Pointer(f)) - detsimFrameSize))
	}
	return f
}

// racefuncenter keeps no variable across a call, so that the usual path saves none on the stack.
//
//go:nosplit
func racefuncenter(callSite uintptr) {
	for t := getg().detsimThread; t != nil; t = getg().detsimThread {
		line := detsimLineOf(callSite)
		ofCaller, own := *line.effect(), *detsimLineOf(sys.GetCallerPC()).effect()
		if ofCaller&own&detsimKnown == 0 || t.top == t.last {
			callSite = t.prepareCall(callSite, sys.GetCallerPC())
			continue
		}
		height := getg().stack.hi - sys.GetCallerSP()
		caller := t.top.below(height)
		f := caller.inner()
		f.callSite, f.stack, f.height = callSite, nil, uint32(height)
		f.program, f.mode = caller.programAt(line, ofCaller), caller.mode.with(ofCaller).with(own)
		t.top = f
		break
	}
	detsimSanitize(&__tsan_func_enter, getg().racectx, callSite, 0, 0)
}

//go:nosplit
func racefuncexit() {
	gp := getg()
	if t := gp.detsimThread; t != nil {
		t.top = t.top.below(gp.stack.hi - sys.GetCallerSP())
	}
	detsimSanitize(&__tsan_func_exit, gp.racectx, 0, 0, 0)
}

func (c *detsimCalls) size() uintptr {
	return uintptr(unsafe.Pointer(c.last)) - uintptr(unsafe.Pointer(c.bottom)) + detsimFrameSize
}

// allocate gives c an empty block of frames, whose size is a power of two.
func (c *detsimCalls) allocate(size uintptr) {
	block := detsimRun.memory.alloc(size)
	c.top, c.bottom, c.last = (*detsimFrame)(block), (*detsimFrame)(block), (*detsimFrame)(add(block, size-detsimFrameSize))
}

// prepareCall classifies both ends of a call, and makes room for its frame. It returns callSite.
//
//go:nosplit
func (c *detsimCalls) prepareCall(callSite, pc uintptr) uintptr {
	detsimEffectAt(callSite)
	detsimEffectAt(pc)
	if c.top != c.last {
		return callSite
	}
	systemstack(func() {
		full := *c
		c.allocate(2 * full.size())
		memmove(unsafe.Pointer(c.bottom), unsafe.Pointer(full.bottom), full.size())
		c.top = (*detsimFrame)(add(unsafe.Pointer(c.bottom), full.size()-detsimFrameSize))
		full.free()
	})
	return callSite
}

func (c *detsimCalls) free() { detsimRun.memory.free(unsafe.Pointer(c.bottom), c.size()) }

// stackAt returns the current stack, with callSite, unless it is pc, and pc on top.
func (c *detsimCalls) stackAt(callSite, pc uintptr) *detsimStack {
	f := c.top
	for f != c.bottom && f.stack == nil {
		f = f.below(uintptr(f.height))
	}
	for ; f != c.top; f = f.inner() {
		f.inner().stack = detsimStacks.push(f.stack, f.inner().callSite)
	}
	s := f.stack
	if callSite != pc {
		s = detsimStacks.push(s, callSite)
	}
	return detsimStacks.push(s, pc)
}

// detsimLeaveUninstrumented finds the caller's own line for an access that the runtime
// or package sync makes, whose functions announce no calls. It returns that call site, the
// place in the outermost of those functions, and the call site's effect.
//
//go:nosplit
func detsimLeaveUninstrumented(pc uintptr) (callSite, outermost uintptr, effect detsimEffect) {
	const transparent = detsimTransparent | detsimKnown
	effect = detsimEffectAt(pc)
	if effect != transparent {
		return pc, pc, effect
	}
	// One pass over the frame pointers, since a place may be on the stack twice, as after a second panic.
	reached := false
	for fp := getfp(); fp != 0; fp = *(*uintptr)(unsafe.Pointer(fp)) {
		next := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
		if !reached {
			reached = next == pc
			continue
		}
		effect = detsimEffectAt(next)
		if effect != transparent {
			return next, pc, effect
		}
		pc = next
	}
	return pc, pc, transparent
}

// detsimStack is a node in the tree of all stacks that have been seen.
type detsimStack struct {
	_                 sys.NotInHeap
	pc                uintptr
	caller, collision *detsimStack
}

func (s *detsimStack) list() (pcs []uintptr) {
	for ; s != nil && len(pcs) < 64; s = s.caller {
		pcs = append(pcs, s.pc)
	}
	return pcs
}

// detsimMaxStacks bounds the tree, which recursion could grow with every call. New
// stacks then keep only their innermost frames.
const detsimMaxStacks = 1 << 21

// detsimStackTree is kept from run to run, since they meet the same stacks.
type detsimStackTree struct {
	buckets [1 << 18]*detsimStack
	size    int
	memory  detsimArena
}

var detsimStacks detsimStackTree

func (t *detsimStackTree) start() {
	if t.size > detsimMaxStacks/4 {
		memclrNoHeapPointers(unsafe.Pointer(&t.buckets), unsafe.Sizeof(t.buckets))
		t.size = 0
		t.memory.reset()
	}
}

func (t *detsimStackTree) push(caller *detsimStack, pc uintptr) *detsimStack {
	if t.size >= detsimMaxStacks && caller != nil && caller.caller != nil {
		caller = t.add(nil, caller.pc)
	}
	return t.add(caller, pc)
}

// add is push without the bound.
func (t *detsimStackTree) add(caller *detsimStack, pc uintptr) *detsimStack {
	bucket := &t.buckets[(uint64(uintptr(unsafe.Pointer(caller)))<<16^uint64(pc))*0x9e3779b97f4a7c15>>46]
	for s := *bucket; s != nil; s = s.collision {
		if s.pc == pc && s.caller == caller {
			return s
		}
	}
	s := (*detsimStack)(t.memory.alloc(unsafe.Sizeof(detsimStack{})))
	s.pc, s.caller, s.collision, *bucket = pc, caller, *bucket, s
	t.size++
	return s
}

func (t *detsimStackTree) fromList(pcs []uintptr) (s *detsimStack) {
	for i := len(pcs) - 1; i >= 0; i-- {
		s = t.push(s, pcs[i])
	}
	return s
}
