package explore

import (
	"context"
	"testing"

	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/kept"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/explore/twin"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
)

// RequireNative returns only in native mode. A plain binary hands the test to its twin.
func RequireNative(tb testing.TB) {
	tb.Helper()
	if native.Enabled() {
		twin.Arrive(tb)
		return
	}
	handOver(tb)
}

// handOver ends the test with the twin's verdict.
func handOver(tb testing.TB) {
	tb.Helper()
	if worker.IsWorker() {
		tb.Skip(trial.NeedsNative) // Its parent has asked for plain mode.
	}
	// The twin runs the test's saved failures, so this binary must not report them as unused.
	owns := func(test string) bool { return kept.Within(test, tb.Name()) }
	_, _ = kept.Take(owns) // The twin reports any error.
	if given, _ := flags.Read(); given.Replay != "" {
		if f, err := saved.Read(given.Replay); err == nil && owns(f.Test) {
			binary.replayed.Store(true)
		}
	}
	twin.Run(tb, func(text string) { hearFlagged(tb, text) })
}

// needsTwin reports whether a run has asked for its test to be handed to the native twin.
func needsTwin(o *trial.Outcome) bool { return o.Skip == trial.NeedsNative && !worker.IsWorker() }

// twinFallback is for a native worker, which cannot hand its test over. From the first run
// that needs a program which the binary lacks, it has workers of a twin perform the runs.
type twinFallback struct {
	trial.Executor
	s    simulation
	path string // of the twin
}

func (f *twinFallback) Run(t trial.Trial, record func(kernel.Record)) *trial.Outcome {
	o := f.Executor.Run(t, record)
	if o.Skip != trial.NeedsNative {
		return o
	}
	path, err := twin.Path()
	if err != nil {
		f.s.TB.Fatal("detsim: ", err)
	}
	if path == f.path {
		return o
	}
	program := f.s.Program()
	program.Path, f.path = path, path
	f.Executor = &worker.Executor{Context: context.Background(), Watch: f.s.watch, Reuse: !f.Isolated(), Start: func() (*worker.Worker, error) {
		return program.Start(context.Background(), f.s.TB.Name(), f.s.Call)
	}}
	return f.Run(t, record)
}
