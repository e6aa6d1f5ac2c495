package shrink

import (
	"math"
	"slices"
	"strconv"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// In native mode the seed also preempts goroutines, often thousands of times. Most
// concurrency bugs need one or two of those switches. Among all the others such a
// switch opens only a narrow window, while alone it lets every other goroutine run
// on until it waits. So a few switches picked at random often fail where half of
// them do not, and deleting is only the first of the passes here.

const (
	// maxSwitches is the longest list that is worth its memory.
	maxSwitches = 200_000
	// readableSwitches is the longest list that is worth keeping.
	readableSwitches = 32
	// samplesPerSwitch and maxSamples bound the picks that may fail in a row.
	samplesPerSwitch, maxSamples = 100, 5000
	// maxRivals bounds the goroutines that are tried as the one that runs next.
	maxRivals = 2000
)

// canListSwitches reports whether the best case has switches or stalls that its seed chooses.
func (s *shrinker) canListSwitches() bool {
	n := s.best.Result.Switches + s.best.Result.Stalls
	return n > 0 && n <= maxSwitches && s.best.Settings[kernel.SettingSwitches] == ""
}

// readable reports whether the best case is fit to be shown. One with a long list of
// switches is worse than the same run with its seed choosing them.
func (s *shrinker) readable() bool {
	return len(indexes(s.best.Faults, func(f kernel.Fault) bool { return f.IsSwitch() })) <= readableSwitches
}

// shrinkSchedule leaves the few switches that matter, and names for each the
// goroutine that must run next.
func (s *shrinker) shrinkSchedule() {
	unlisted := s.best
	if !s.listSwitches() {
		return
	}
	s.dropSwitches()
	for s.sampleSwitches() {
		s.dropSwitches()
	}
	for before := math.Inf(1); s.cost < before-progress; {
		before = s.cost
		s.simplify()
	}
	for s.endStall() || s.directSwitches() {
	}
	if !s.readable() {
		s.accept(unlisted.Case, unlisted.Result)
	}
}

// listSwitches turns the seed's switches and stalls into faults of the case.
func (s *shrinker) listSwitches() bool {
	c := s.best.Clone()
	c.Settings[kernel.SettingSwitches] = kernel.SwitchesNoted
	noted := s.series(1, func(int) Attempt { return Attempt{Case: c, MaxEvents: s.best.Result.Events + 1} }, func(_ Attempt, r kernel.Result) bool {
		c.Faults, c.Settings[kernel.SettingSwitches] = r.Faults, kernel.SwitchesListed
		return true
	})
	return noted == 0 && s.trySchedule(c)
}

// ampleEvents is generous, since a goroutine that stands back waits for all the
// others, and a run with fewer switches is better even if it is longer.
func (s *shrinker) ampleEvents() uint64 { return 4*s.Result.Events + 100_000 }

// trySchedules keeps the first of n cases that fails in the same way. None has more
// switches than the best.
func (s *shrinker) trySchedules(n int, schedule func(i int) saved.Case) bool {
	return s.series(n, func(i int) Attempt { return Attempt{Case: schedule(i), MaxEvents: s.ampleEvents()} }, func(a Attempt, r kernel.Result) bool {
		s.improve(a.Case, r)
		return true
	}) >= 0
}

func (s *shrinker) trySchedule(c saved.Case) bool {
	return s.trySchedules(1, func(int) saved.Case { return c })
}

// split separates the best case's switches from the rest of it.
func (s *shrinker) split() (rest saved.Case, switches []kernel.Fault) {
	rest = s.best.Clone()
	rest.Faults = slices.DeleteFunc(rest.Faults, func(f kernel.Fault) bool {
		if f.IsSwitch() {
			switches = append(switches, f)
		}
		return f.IsSwitch()
	})
	return rest, switches
}

// dropSwitches tries the run with no switches, and without those of each line.
func (s *shrinker) dropSwitches() {
	drop := func(match func(kernel.Fault) bool) {
		rest, switches := s.split()
		if kept := slices.DeleteFunc(slices.Clone(switches), match); len(kept) < len(switches) {
			rest.Faults = append(rest.Faults, kept...)
			s.trySchedule(rest)
		}
	}
	drop(func(kernel.Fault) bool { return true })
	_, switches := s.split()
	for _, line := range byLine(switches) {
		if s.running() {
			drop(func(f kernel.Fault) bool { return f.Line == line[0].Line })
		}
	}
}

func byLine(switches []kernel.Fault) (lines [][]kernel.Fault) {
	index := map[string]int{}
	for _, f := range switches {
		if _, known := index[f.Line]; !known {
			index[f.Line], lines = len(lines), append(lines, nil)
		}
		lines[index[f.Line]] = append(lines[index[f.Line]], f)
	}
	return lines
}

// sampleSwitches tries random subsets of the switches, until one fails or it gives up.
func (s *shrinker) sampleSwitches() bool {
	rest, switches := s.split()
	lines := byLine(switches)
	return s.trySchedules(min(samplesPerSwitch*len(switches), maxSamples), func(int) saved.Case {
		c, picked := rest.Clone(), s.pick(switches, lines)
		if s.rand.IntN(4) > 0 {
			for i := range picked {
				picked[i].Brief = false
			}
		}
		if s.rand.IntN(3) > 0 {
			s.reorder(&c)
		}
		c.Faults = append(c.Faults, picked...)
		return c
	})
}

// pick returns fewer switches than there are.
func (s *shrinker) pick(switches []kernel.Fault, lines [][]kernel.Fault) (picked []kernel.Fault) {
	if s.rand.IntN(4) == 0 {
		from, to := s.span(len(switches))
		return slices.Concat(switches[:from], switches[to:])
	}
	// Each line is as likely as any other, since the busiest are seldom to blame.
	// A goroutine stopped twice would miss its moment, so few are the most promising.
	wanted := 1 + s.rand.IntN(1<<s.rand.IntN(1+s.rand.IntN(8)))
	for range min(wanted, len(switches)-1) {
		line := lines[s.rand.IntN(len(lines))]
		f := line[s.rand.IntN(len(line))]
		if !slices.ContainsFunc(picked, func(p kernel.Fault) bool {
			return p.Goroutine == f.Goroutine && p.Kind == f.Kind && p.Passed == f.Passed
		}) {
			picked = append(picked, f)
		}
	}
	return picked
}

// reorder gives the scheduler other choices among the runnable goroutines.
func (s *shrinker) reorder(c *saved.Case) {
	c.Settings[kernel.SettingOrder] = strconv.Itoa(1 + s.rand.IntN(9999))
}

// endStall looks for a stall that need take no time, and reports whether it found one.
func (s *shrinker) endStall() bool {
	for i, f := range s.best.Faults {
		if f.IsSwitch() && f.For > 0 && s.running() {
			c := s.best.Clone()
			c.Faults[i].For = 0
			if s.trySchedule(c) {
				return true
			}
		}
	}
	return false
}

// directSwitches looks for a switch after which one other goroutine is enough, and
// reports whether it found one. The story can then leave out the bystanders.
func (s *shrinker) directSwitches() bool {
	for i, f := range s.best.Faults {
		if f.Then != 0 || !s.running() {
			continue
		}
		directed := s.series(min(len(f.Rivals), maxRivals), func(rival int) Attempt {
			c := s.best.Clone()
			c.Faults[i].Then = f.Rivals[rival]
			return Attempt{Case: c, MaxEvents: s.ampleEvents()}
		}, func(a Attempt, r kernel.Result) bool {
			fewer := undirected(r.Faults) < undirected(s.best.Faults)
			if fewer {
				s.improve(a.Case, r)
			}
			return fewer
		})
		if directed >= 0 {
			return true
		}
	}
	return false
}

// undirected counts the switches that do not name the goroutine to run next.
func undirected(faults []kernel.Fault) int {
	return len(indexes(faults, func(f kernel.Fault) bool { return f.IsSwitch() && f.Then == 0 }))
}
