package spec

import (
	"math"
	"time"

	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
)

// Limits are the real times after which a sweep starts no more seeds, and no more explanations of
// failures. A zero time is no limit. Shrink is the time for each failure.
type Limits struct {
	Seeds, Explanations time.Time
	Shrink              time.Duration
	// CutShort says that go test's timeout set the limit on seeds.
	CutShort bool
}

// Limits leaves time before go test's timeout to shrink a failure, to write the
// report, and for the tests that follow.
func (t *Test) Limits() Limits {
	l := Limits{Shrink: t.Flags.Shrink}
	if t.Flags.Budget > 0 {
		l.Seeds = time.Now().Add(t.Flags.Budget)
	}
	timeout, ok := testbin.Deadline(t.TB)
	if !ok {
		return l
	}
	left := max(0, time.Until(timeout))
	l.Shrink = min(l.Shrink, left/8)
	reserve := min(left/4, l.Shrink+20*time.Second)
	l.Explanations = timeout.Add(-l.Shrink - min(reserve/4, 5*time.Second))
	if last := timeout.Add(-reserve); t.Flags.Budget > 0 && last.Before(l.Seeds) || t.Flags.Budget == 0 && t.Flags.Report != "" {
		l.Seeds, l.CutShort = last, true
	}
	return l
}

// runawayShare divides the time for shrinking a run that went on until a limit ended it.
// Every run that fails in the same way is as long as the limit, so there is little to gain.
const runawayShare = 5

// ShrinkTime is for how long runs may be started to shrink o.
func (t *Test) ShrinkTime(o *trial.Outcome) time.Duration {
	limit := t.Flags.Shrink
	if t.Flags.ShrinkRuns > 0 {
		limit = math.MaxInt64
	} else if o.Exhausted() || o.Fails(kernel.PropertyTimeLimit) && len(o.Faults) == 0 {
		// With faults, a run that reaches the time limit may be waiting for a recovery instead.
		limit /= runawayShare
	}
	if deadline, ok := testbin.Deadline(t.TB); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	return limit - o.Took // a run that has started cannot be stopped
}
