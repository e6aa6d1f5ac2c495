//go:build race

// This file has what the race detector remembers of where an access was made. Two lines
// are enough to tell one race from another, and they cost next to nothing. Only a run that
// someone will read keeps whole stacks as well.

package runtime

import "unsafe"

// detsimLine is a return address, as an offset in the program's text. Zero is none, and
// the end of the text stands for any address outside it.
type detsimLine uint32

//go:nosplit
func detsimLineOf(pc uintptr) detsimLine {
	return detsimLine(min(pc-detsimCode.start, detsimCode.size))
}

// programAt returns the innermost line of the program's own code, given that f's function
// is at a line which has the effect e.
//
//go:nosplit
func (f *detsimFrame) programAt(line detsimLine, e detsimEffect) detsimLine {
	if e == detsimProgram|detsimKnown {
		return line
	}
	return f.program
}

// detsimOrigin holds two lines: that of an access, and the innermost of the program's own
// code. In a run that keeps stacks it points instead to a detsimStack, which has that pair
// in place of its pc, and the whole stack as its caller.
type detsimOrigin uintptr

//go:nosplit
func (f *detsimFrame) linesAt(line detsimLine, e detsimEffect) detsimOrigin {
	return detsimOrigin(line)<<32 | detsimOrigin(f.programAt(line, e))
}

// originAt takes the arguments of stackAt, and the effect of the code at callSite.
//
//go:nosplit
func (c *detsimCalls) originAt(callSite, pc uintptr, effect detsimEffect) detsimOrigin {
	origin := c.top.linesAt(detsimLineOf(callSite), effect)
	if detsimRun.keepStacks {
		systemstack(func() {
			origin = detsimOrigin(unsafe.Pointer(detsimStacks.add(c.stackAt(callSite, pc), uintptr(origin))))
		})
	}
	return origin
}

//go:nosplit
func (o detsimOrigin) lines() uintptr {
	if detsimRun.keepStacks {
		return (*detsimStack)(unsafe.Pointer(o)).pc
	}
	return uintptr(o)
}

// report returns the two lines, or one if they are the same, and any whole stack.
func (o detsimOrigin) report() (lines, stack []uintptr) {
	access, program := o.lines()>>32, o.lines()&(1<<32-1)
	lines = append(lines, detsimCode.start+access)
	if program != 0 && program != access {
		lines = append(lines, detsimCode.start+program)
	}
	if detsimRun.keepStacks {
		stack = (*detsimStack)(unsafe.Pointer(o)).caller.list()
	}
	return lines, stack
}
