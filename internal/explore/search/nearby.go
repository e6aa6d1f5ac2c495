package search

import (
	"iter"
	"time"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
)

// A saved failure that passes may have been fixed, or an edit may have moved its run
// off the bug. This file runs variations of it to tell which. The bounds are counts, so
// that the verdict is the same on every machine.

const (
	// A search runs enough variations to expect this many failures, at the rate that the file gives.
	// That is generous, since an edit may make the bug rarer.
	expectedFailures                 = 50
	fewestVariations, mostVariations = 500, 2000
	// nearbyEvents bounds the events of all the variations together.
	nearbyEvents = 2_000_000
	// nearbyTime ends a search whose events are slow. It is processor time where that
	// can be seen, so a busy machine does not cut a search short.
	nearbyTime = 5 * time.Second
	// A rate is measured until so many variations have failed, or have run.
	rateFailures, rateRuns = 10, 200
)

// Neighbourhood is the runs near a case.
type Neighbourhood struct {
	saved.Case
	// Result is that of the case's own run.
	Result   *kernel.Result
	Test     *spec.Test
	Executor trial.Executor
}

// outcomes runs the first variations, as far as nearbyEvents allows, and yields each
// with the count so far. One that the test does not allow counts as a pass.
func (h Neighbourhood) outcomes(most int) iter.Seq2[int, *trial.Outcome] {
	return func(yield func(int, *trial.Outcome) bool) {
		for n, events := 0, uint64(0); n < most && events < nearbyEvents; n++ {
			v := h.Vary(n, h.Result)
			t := h.Test.TrialOf(v.Case)
			t.Explicit = !v.Drawn
			o := h.Executor.Run(t, nil)
			if !o.EndsProcess() && !o.FailedEnclosing() && !v.Fits(&o.Result, h.Result) {
				o.Failure = nil
			}
			events += o.Events
			if !yield(n+1, o) {
				return
			}
		}
	}
}

// Search returns the first variation that is wanted, or nil, and how many it ran.
func (h Neighbourhood) Search(most int, wanted func(*trial.Outcome) bool) (found *trial.Outcome, runs int) {
	start, cpu := time.Now(), kernel.CPUTime()
	for runs, found = range h.outcomes(most) {
		if wanted(found) {
			return found, runs
		}
		if time.Since(start) > nearbyTime && (h.Executor.Isolated() || kernel.CPUTime()-cpu > nearbyTime) {
			break
		}
	}
	return nil, runs
}

// VariationsFor is how many variations a rate calls for.
func VariationsFor(rate saved.Rate) int {
	if rate.Failed == 0 {
		return mostVariations
	}
	return min(max(expectedFailures*rate.Runs/rate.Failed, fewestVariations), mostVariations)
}

// Measure finds how often variations fail as the case does, for as long as more allows.
// A variation that keeps the case's seed is not counted as failing, since its failure
// depends on a timing that an edit may change.
func (h Neighbourhood) Measure(more func(runs int) bool) (rate saved.Rate) {
	cause := trial.CauseOf(h.Result).Key()
	for runs, o := range h.outcomes(rateRuns) {
		rate.Runs = runs
		if o.Seed != h.Seed && o.Cause() == cause {
			rate.Failed++
		}
		if rate.Failed == rateFailures || o.EndsProcess() || !more(runs) {
			break
		}
	}
	return rate
}
