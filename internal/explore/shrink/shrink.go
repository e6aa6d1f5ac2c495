// Package shrink makes a failing run small enough to understand.
//
// A simulation is chaotic: removing an early fault moves every later message, and the
// failure may vanish although that fault had no part in it. Removing one bystander is
// then hardly likelier to work than removing them all, so every pass tries its
// boldest changes first.
//
// Shrinking goes in rounds. Each has orderly passes (passes.go), and then random
// changes (mutate.go, thin.go), which give a smaller schedule many chances to line up
// with the system again. A round that gains nothing doubles the effort of the next.
// So a few hundred runs of a slow simulation go to the large gains, and thousands of a
// quick one go on to the small.
//
// A change is kept only if the run fails with the same cause and costs less. Each run
// is abandoned once it is too long to be an improvement.
//
// Then, in native mode, the switches between goroutines are shrunk (schedule.go). The
// last runs find when the failure became likely (turn.go).
package shrink

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// Problem is a failure to shrink.
type Problem struct {
	// Case is the run that failed, with Result.
	Case   saved.Case
	Result kernel.Result
	// Lead, if set, is a case to try first.
	Lead *saved.Case
	// Fixed holds the settings that the user chose, which are left alone.
	Fixed map[string]string
	// Salt picks the random changes.
	Salt uint64

	// Run performs a run. Up to Width calls may be under way at once, and the result
	// does not depend on how many.
	Run   func(Attempt) kernel.Result
	Width int
	// Cause is the same for two failed runs that show one bug.
	Cause func(*kernel.Result) string
	// Spent is the share of the effort allowed that is gone, once so many runs are done.
	// No run starts after it has reached 1.
	Spent func(runs int) float64

	// Improved, if set, is called with each case that is better than those before.
	Improved func(Shrunk)
	// Strayed, if set, is called with each case that fails with another cause.
	Strayed func(cause string, c saved.Case)
}

// Attempt is a run that the shrinker asks for.
type Attempt struct {
	saved.Case
	// Redraw adds some of the faults that the run's own workloads choose.
	Redraw kernel.Redraw
	// MaxEvents is about when to give up on the run.
	MaxEvents uint64
}

// Shrunk is the smallest failing case that was found.
type Shrunk struct {
	saved.Case
	Result kernel.Result
	Runs   int
	// Turn is nil if there was no time to look for it, or no fault to relate it to.
	Turn *Turn
	// Rate is for the caller to measure.
	Rate saved.Rate
}

const (
	// faultCost says that one fault fewer is worth twice as many events.
	faultCost = 0.7
	// faultShare of the effort goes to the faults before any goes to the switches, or
	// largeFaultShare while more than fewFaults are left.
	faultShare, largeFaultShare = 0.6, 0.9
	// progress is the least fall in cost that counts as a gain.
	progress = 0.05
	// maxEffort is that of the last round, and the first has 1.
	maxEffort = 128
	// Until detailEffort, a case with more than fewFaults keeps its operations and
	// settings. Without them it would survive the loss of a fault less often.
	detailEffort, fewFaults = 8, 2
)

type shrinker struct {
	Problem
	cause string
	best  Shrunk
	cost  float64
	// effort is that of the present round.
	effort int
	// scheduling is set once the faults have had their share of the effort.
	scheduling bool
	// reserve is the number of runs to leave for the turn.
	reserve int
	// stuck is set once a run has hung or crashed: no more can be trusted, or afforded.
	stuck bool

	// rand is seeded anew for each attempt, from drawn, which counts the attempts before it. So an
	// attempt does not depend on how many others run ahead.
	rand  *rand.Rand
	drawn uint64
	// tried holds the keys of the attempts so far, and bestKey that of the best case. None is run
	// again.
	tried   map[uint64]bool
	bestKey uint64
}

// Shrink works until it stops finding smaller cases, or its effort is spent.
func Shrink(p Problem) Shrunk {
	s := &shrinker{Problem: p, cause: p.Cause(&p.Result), effort: 1, reserve: turnRuns, tried: map[uint64]bool{}}
	s.accept(p.Case, p.Result)
	if p.Lead != nil {
		s.try(*p.Lead)
	}
	s.shrinkFaults()
	s.scheduling = true
	if s.canListSwitches() {
		s.shrinkSchedule()
	}
	if s.hasFaults() {
		s.shrinkFaults() // with any effort that the schedule has left
	}
	s.reserve = 0
	s.best.Turn = s.findTurn()
	return s.best
}

func (s *shrinker) shrinkFaults() {
	for ; s.effort <= maxEffort && s.running(); s.effort *= 2 {
		for s.round() {
		}
	}
}

// round reports whether it gained anything.
func (s *shrinker) round() bool {
	before := s.cost
	s.simplify()
	s.mutate()
	return s.cost < before-progress && s.running()
}

// running reports whether another run may start.
func (s *shrinker) running() bool {
	spent, runs := s.Spent(s.best.Runs), float64(s.best.Runs)
	// At the pace so far, this many runs are allowed in all. The last are reserved for findTurn,
	// unless that would take more than a quarter of them.
	allowed, reserve := runs/spent, float64(s.reserve)
	needed := allowed >= 4*reserve && allowed-runs <= reserve && s.hasFaults()
	share := faultShare
	if len(s.best.Faults)-s.best.Result.Stalls > fewFaults {
		share = largeFaultShare
	}
	return spent < 1 && !needed && !s.stuck && (spent < share || s.scheduling || !s.canListSwitches())
}

// hasFaults reports whether the best case has any besides switches.
func (s *shrinker) hasFaults() bool {
	return slices.ContainsFunc(s.best.Faults, func(f kernel.Fault) bool { return !f.IsSwitch() })
}

// accept makes a run the best. It takes the faults from the result, and not from c. That leaves out
// any that did not happen, and gives the others their true times.
func (s *shrinker) accept(c saved.Case, r kernel.Result) {
	s.best.Case, s.best.Result = saved.CaseOf(c.Seed, c.Keep, &r), r
	s.cost, s.bestKey = cost(c.Keep, &r), keyOf(Attempt{Case: s.best.Case})
}

func (s *shrinker) improve(c saved.Case, r kernel.Result) {
	s.accept(c, r)
	if s.Improved != nil && s.readable() {
		s.Improved(s.best)
	}
}

// cost is mostly faults and events. The small terms favour simpler cases of the
// same size, which lead on to smaller ones.
func cost(keep map[string]saved.Ranges, r *kernel.Result) float64 {
	small := math.Log1p(float64(len(performed(keep, r))))
	for _, f := range r.Faults {
		small += float64(len(f.Hosts)+len(f.Peers)) / 4
		if f.Crash.Kind != "" {
			small += 16 // nearly a fault of its own
		}
		if f.IsHold() {
			small += math.Log1p(float64(f.For.Milliseconds()))
		}
	}
	if n := len(r.Faults); n > 0 {
		small += math.Log1p(float64(r.Faults[n-1].Time))
	}
	for _, setting := range r.Settings {
		small += math.Log1p(float64(max(setting.N-setting.Min, 0))) / 16
		if setting.Name == kernel.SettingReseed {
			small += float64(len(setting.Value())) / 256
		}
	}
	return faultCost*float64(len(r.Faults)) + math.Log1p(float64(r.Events)) + small/50
}

type op struct {
	name string
	n    int
}

func performed(keep map[string]saved.Ranges, r *kernel.Result) []op {
	var ops []op
	dropped := saved.DropOp(keep)
	for _, count := range r.Ops {
		for n := range count.Count {
			if !dropped(count.Name, n) {
				ops = append(ops, op{count.Name, n})
			}
		}
	}
	return ops
}

// Ops is how many client operations the shrunk run performs.
func (s Shrunk) Ops() int { return len(performed(s.Keep, &s.Result)) }
