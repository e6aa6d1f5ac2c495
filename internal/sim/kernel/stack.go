package kernel

import (
	"fmt"
	"iter"
	"path"
	"runtime"
	"strings"

	"github.com/dst/dst/internal/sim/module"
)

// turnFrame is where a stack is cut off. The frames below it are those of a task
// on whose stack the scheduler happened to take its turn.
const turnFrame = "kernel.(*Kernel).turnOnTask"

// callStack holds return addresses, innermost first.
type callStack []uintptr

func callers() callStack {
	var pcs [64]uintptr
	return append(callStack(nil), pcs[:runtime.Callers(2, pcs[:])]...)
}

// Callers formats the calling goroutine's stack, without the simulator's frames.
func Callers() string { return callers().String() }

func (s callStack) frames() iter.Seq[runtime.Frame] {
	return func(yield func(runtime.Frame) bool) {
		frames := runtime.CallersFrames(s)
		for more := len(s) > 0; more; {
			var f runtime.Frame
			f, more = frames.Next()
			if strings.HasSuffix(f.Function, turnFrame) || !plumbing(f.Function, f.File) && !yield(f) {
				return
			}
		}
	}
}

func (s callStack) String() string {
	var b strings.Builder
	for f := range s.frames() {
		fmt.Fprintf(&b, "%s\n\t%s:%d\n", f.Function, f.File, f.Line)
	}
	return b.String()
}

// place is the innermost line outside the standard library or, failing that, the
// outermost line within it.
func (s callStack) place() string {
	place := "the standard library"
	for f := range s.frames() {
		if place = fmt.Sprintf("%s:%d", path.Base(f.File), f.Line); !inLibrary(f) {
			break
		}
	}
	return place
}

// inLibrary reports whether f is the standard library's, or a simulated device's.
func inLibrary(f runtime.Frame) bool {
	return !strings.HasSuffix(f.File, "_test.go") && (module.Standard(module.PackageOf(f.Function)) ||
		strings.HasPrefix(f.Function, module.Path+"/internal/sim/") || strings.HasPrefix(f.Function, module.Path+"/detsim."))
}

func plumbing(function, file string) bool {
	if strings.Contains(file, "_test.go") {
		return false
	}
	for _, prefix := range []string{
		"runtime.", "iter.", "internal/", module.Path + "/internal/sim/kernel.", module.Path + "/internal/sim/world.",
		module.Path + "/internal/sim/native.", module.Path + "/internal/sim/linux.", module.Path + "/detsim/simtest.",
		module.Path + "/internal/explore.", module.Path + "/internal/explain.", module.Path + "/internal/explore/existing.",
	} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return false
}
