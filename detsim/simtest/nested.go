package simtest

import (
	"runtime"
	"strings"

	"github.com/dst/dst/internal/explore/existing"
	"github.com/dst/dst/internal/sim/module"
	"github.com/dst/dst/internal/sim/native"
)

// refuseNesting panics, which fails the run, if the caller is one of a run's tasks. It looks at the
// stack, since such a task may pass the enclosing *testing.T and not its own T.
func refuseNesting(function string) {
	existing.RefuseSimulation()
	const kernelFrame = module.Path + "/internal/sim/kernel."
	pcs := make([]uintptr, 1024)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		switch name, inKernel := strings.CutPrefix(f.Function, kernelFrame); {
		case name == "(*Kernel).Outside" && !native.Enabled():
			return // plain mode's simulations share nothing
		case inKernel:
			panic("simtest." + function + " was called inside a run of another simulation; simulations cannot be nested, " +
				"so pass the run's *simtest.T down, or give each simulation its own subtest")
		}
	}
}
