// Package explore takes the seeds of a simulation from its test to a verdict.
//
// A seed goes one way, through a package for each step. Package spec settles what is
// asked for. Package search chooses the seed, or package sweep does for many workers.
// Package trial runs it and confirms it, package shrink makes its failure small, and package
// tell reports it. This package only leads it from each step to the next.
package explore

import (
	"testing"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/monitor"
	"github.com/dst/dst/internal/explore/search"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/tell"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/explore/twin"
)

// Run goes through the seeds that the options and the flags ask for, and fails
// tb if any fails.
func Run(tb testing.TB, options spec.Options, perform trial.Perform) {
	tb.Helper()
	t := newTest(tb, options)
	if workForParent(t, perform, true) {
		return
	}
	t.FollowFlags()
	checkEventsFile(t)
	monitored(t, perform, func(s simulation) {
		tb.Helper()
		if t.Flags.Replay != "" {
			s.replayNamed()
			return
		}
		s.replayKept()
		s.sweep()
	})
}

// Summary is what a [Search] found.
type Summary struct {
	Tally     report.Tally
	Simulated time.Duration
	// Failed is the first run to fail, or nil, and Report is its text.
	Failed *trial.Outcome
	Report string
}

// Search goes through the seeds that the options ask for, up to the first that
// fails. It returns nil in a worker process that is there for another simulation.
func Search(tb testing.TB, options spec.Options, perform trial.Perform) *Summary {
	tb.Helper()
	t := newTest(tb, options)
	if workForParent(t, perform, false) {
		return nil
	}
	if t.Exhaustive {
		t.FollowSet() // It may be counting the cases that a Run will try.
	}
	var found *search.Findings
	monitored(t, perform, func(s simulation) { found = s.searchOwnSeeds() })
	sum := &Summary{Tally: found.Complete(), Simulated: found.SimulatedTime}
	if e := found.First; e != nil {
		sum.Failed, sum.Report = e.Outcome, tell.WithStory(t, e)
		if e.FailedEnclosing() {
			tb.Error(sum.Report) // no Summary can take that failure back
		}
	}
	return sum
}

func newTest(tb testing.TB, options spec.Options) *spec.Test {
	tb.Helper()
	twin.Arrive(tb)
	return spec.New(tb, options, binary.historyOf(tb).addCall())
}

// monitored calls work with a simulation that the monitor watches, so that its seed is named if the
// process dies. A benchmark is not watched, since that would be timed too.
func monitored(t *spec.Test, perform trial.Perform, work func(simulation)) {
	t.TB.Helper()
	var watch *monitor.Watch
	if !t.Benchmark {
		deadline, _ := testbin.Deadline(t.TB)
		name := t.TB.Name()
		watch = monitor.Start(monitor.Note{Test: name, Top: testbin.TopLevel(name), Replay: t.ReplayPrefix(), Deadline: deadline})
	}
	defer func() {
		if p := recover(); p != nil {
			panic(p) // The watch stays open, so that the monitor names the seed.
		}
		watch.Close(t.TB.Failed() && !testing.Verbose())
	}()
	work(newSimulation(t, perform, watch))
}
