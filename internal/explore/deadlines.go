package explore

import (
	"math"
	"slices"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// limits are the real times after which a sweep starts nothing. Zero is none.
type limits struct {
	seeds, explanations time.Time
	shrink              time.Duration
	// cutShort says that go test's timeout set the limit on seeds.
	cutShort bool
}

// limits leaves time before go test's timeout to shrink a failure, to write the
// report, and for the tests that follow.
func (s sweeper) limits() limits {
	l := limits{shrink: s.flags.Shrink}
	if s.flags.Budget > 0 {
		l.seeds = time.Now().Add(s.flags.Budget)
	}
	timeout, ok := s.deadline()
	if !ok {
		return l
	}
	left := max(0, time.Until(timeout))
	l.shrink = min(l.shrink, left/8)
	reserve := min(left/4, l.shrink+20*time.Second)
	l.explanations = timeout.Add(-l.shrink - min(reserve/4, 5*time.Second))
	if last := timeout.Add(-reserve); s.flags.Budget > 0 && last.Before(l.seeds) || s.flags.Budget == 0 && s.flags.Report != "" {
		l.seeds, l.cutShort = last, true
	}
	return l
}

// runawayShare is the part of -shrink that a runaway gets. Every run that fails in
// the same way is as long as the limit, so there is little to gain.
const runawayShare = 5

// shrinkTime is for how long runs may be started to shrink o.
func (t *test) shrinkTime(o *Outcome) time.Duration {
	limit := t.flags.Shrink
	if t.flags.ShrinkRuns > 0 {
		limit = math.MaxInt64
	} else if o.ranAway() {
		limit /= runawayShare
	}
	if deadline, ok := t.deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	return limit - o.took // a run that has started cannot be stopped
}

// ranAway reports whether a run went on until a limit ended it. One that had
// faults and reached the time limit may be waiting for a system to recover instead.
func (o *Outcome) ranAway() bool {
	return o.exhausted() || o.Failure.Property == kernel.PropertyTimeLimit && len(o.Faults) == 0
}

// exhausted reports whether a run used up its events, tasks or memory.
func (o *Outcome) exhausted() bool {
	return o.Failure != nil && slices.Contains([]string{
		kernel.PropertyEventLimit, kernel.PropertyTaskLimit, kernel.PropertyMemoryLimit, kernel.PropertyLivelock,
	}, o.Failure.Property)
}

// slowRun is the real time above which a run is not repeated just for more detail.
const slowRun = 2 * time.Second

// tooSlowToConfirm spares the user a second wait for a limit. The stacks show the
// loop that ran away, so its last events would add little.
func (o *Outcome) tooSlowToConfirm() bool { return o.exhausted() && o.took > slowRun }
