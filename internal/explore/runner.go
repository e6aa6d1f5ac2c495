package explore

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/sweep"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
)

// runner performs the trials of a test, in this process or in fresh ones.
type runner struct {
	*test
	perform Perform
	// pulse is nil unless this process is a worker.
	pulse *sweep.Pulse
	// alone says that this is the fresh process of one run.
	alone   bool
	ops     opCounts
	stopped atomic.Bool // at the event that -stop-at names
}

func newRunner(tb testing.TB, options Options, perform Perform) *runner {
	tb.Helper()
	return &runner{test: newTest(tb, options), perform: perform}
}

// run performs a trial, showing its events to record if that is not nil.
func (r *runner) run(tr Trial, record func(kernel.Record)) *Outcome {
	if r.pulse != nil {
		r.pulse.Beat(tr.Seed)
	}
	if r.wantsFresh() {
		return runFresh(r, tr, record)
	}
	config := kernel.Config{
		Seed: tr.Seed, Plan: tr.Plan, Buggify: r.Buggify, Record: r.stopping(record), StopAfter: tr.MaxEvents,
		TimeLimit: r.TimeLimit, Watchdog: r.flags.Watchdog,
	}
	if r.flags.StopAt == 0 {
		config.RecordFrom, config.RecordUntil = tr.RecordFrom, tr.RecordUntil
	}
	o := r.perform(Setup{Kernel: config, Verbose: r.verbose, Concurrent: r.localWorkers() > 1 && !r.alone})
	o.Trial = tr
	return o
}

func (r *runner) wantsFresh() bool { return (r.Fresh || r.flags.Fresh) && !r.alone && !r.benchmark }

// localWorkers is how many seeds this process can run at once.
func (r *runner) localWorkers() int {
	if native.Enabled() && !r.wantsFresh() {
		return 1
	}
	return r.flags.Workers
}

// stopping wraps a recorder so that the run stops at the event that -stop-at
// names: in the debugger if there is one, and else to log the stack. Only the
// first run to get that far stops.
func (r *runner) stopping(record func(kernel.Record)) func(kernel.Record) {
	if r.flags.StopAt == 0 || r.stopped.Load() {
		return record
	}
	return func(e kernel.Record) {
		if record != nil {
			record(e)
		}
		if e.Seq != r.flags.StopAt || r.stopped.Swap(true) {
			return
		}
		if testbin.UnderDebugger() {
			runtime.Breakpoint() // the event is e; the code that caused it is up the stack
		} else {
			r.tb.Logf("detsim: no debugger to stop in at\n%v\n%s", eventlog.EntryOf(e), kernel.Callers())
		}
	}
}
