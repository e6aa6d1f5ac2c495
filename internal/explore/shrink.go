package explore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/explore/search"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/explore/tell"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/kernel"
)

// progressInterval is how often a long shrinking says how far it has come.
const progressInterval = 15 * time.Second

// rateShare divides the time for shrinking, to give the extra time for measuring the rate.
const rateShare = 10

// worthSending is how long a run must take before sending it to another process pays.
const worthSending = 5 * time.Millisecond

// shrink looks for a smaller case than e's own until ctx ends, and then measures how often
// the variations of that case fail.
func (s simulation) shrink(ctx context.Context, e *trial.Finding, savedAs string, improved func(shrink.Shrunk)) shrink.Shrunk {
	best := unshrunk(e)
	limit, start := s.ShrinkTime(e.Outcome), time.Now()
	if limit <= 0 {
		return best
	}
	if !worker.IsWorker() {
		// This is said at once, since a kill may take both the test's log and the monitor.
		tell.Progress(fmt.Sprintf("shrinking seed %d of %s (%s), kept meanwhile in %s", e.Seed, s.TB.Name(), e.Failure.Cause(), savedAs))
	}
	executor, width := s.executor, 1
	if e.Took >= worthSending && !s.Benchmark {
		width = s.Flags.Workers
	}
	if width > 1 && !executor.Isolated() {
		// Two runs at once in one process might share globals, so each gets a worker. None
		// can start if the test needs the results of an earlier simulation.
		workers := s.inWorkers(ctx)
		workers.Reuse, workers.Fallback = true, executor
		defer workers.Close()
		executor = workers
	}
	told := start
	problem := shrink.Problem{
		Case: best.Case, Result: e.Result, Fixed: s.Settings, Salt: e.Digest, Width: width,
		Cause: func(run *kernel.Result) string { return trial.CauseOf(run).Key() },
		Run: func(a shrink.Attempt) kernel.Result {
			t := s.TrialOf(a.Case)
			t.Redraw, t.MaxEvents = a.Redraw, a.MaxEvents
			if o := executor.Run(t, nil); !o.Fails(kernel.PropertyCrash) {
				return o.Result
			}
			return kernel.Result{} // only another process is lost, so shrinking goes on
		},
		Improved: func(small shrink.Shrunk) {
			best = small
			improved(small)
		},
		Spent: func(runs int) float64 {
			if ctx.Err() != nil {
				return 1
			}
			if time.Since(told) >= progressInterval {
				told = time.Now()
				tell.Progress(fmt.Sprintf("shrinking seed %d of %s: %s are left, after %d runs and %v",
					e.Seed, s.TB.Name(), explain.Size(&best.Result), runs, told.Sub(start).Round(time.Second)))
			}
			if spent := float64(time.Since(start)) / float64(limit); s.Flags.ShrinkRuns == 0 || spent >= 1 {
				return spent
			}
			return float64(runs) / float64(s.Flags.ShrinkRuns)
		},
	}
	// A count of runs promises the same result each time, so it gets no leads and no random salt.
	if s.Flags.ShrinkRuns == 0 {
		problem.Lead, problem.Strayed = s.leads[e.Cause()], s.leads.Offer
		if e.File != "" {
			problem.Salt = rand.Uint64() // The same salt would repeat the attempts that made the file.
		}
	}
	small := shrink.Shrink(problem)
	if ctx.Err() != nil || s.executor.Spent() {
		return small
	}
	until := time.Now().Add(limit / rateShare)
	near := search.Neighbourhood{Case: small.Case, Result: &small.Result, Test: s.Test, Executor: executor}
	small.Rate = near.Measure(func(runs int) bool {
		return ctx.Err() == nil && time.Now().Before(until) && (s.Flags.ShrinkRuns == 0 || runs < int(s.Flags.ShrinkRuns)/2)
	})
	improved(small)
	return small
}

// unshrunk is the case that repeats a failure as it was found.
func unshrunk(e *trial.Finding) shrink.Shrunk {
	return shrink.Shrunk{Case: saved.CaseOf(e.Seed, e.Keep, &e.Result), Result: e.Result}
}
