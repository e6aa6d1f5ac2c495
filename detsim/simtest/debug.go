package simtest

import (
	"runtime"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/sim/kernel"
)

// stopping wraps a recorder so that the run stops at the event that -stop-at
// names: in the debugger if there is one, and else to log the stack. Only the
// first run to get that far stops.
func (s *simulation) stopping(record func(kernel.Record)) func(kernel.Record) {
	if s.flags.stopAt == 0 || s.stopped.Load() {
		return record
	}
	return func(r kernel.Record) {
		if record != nil {
			record(r)
		}
		if r.Seq != s.flags.stopAt || s.stopped.Swap(true) {
			return
		}
		if underDebugger() {
			runtime.Breakpoint() // the event is r; the code that caused it is up the stack
		} else {
			s.tb.Logf("detsim: no debugger to stop in at\n%v\n%s", eventlog.EntryOf(r), kernel.Callers())
		}
	}
}
