package shrink

import (
	"slices"
	"time"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// patience is how many random changes may fail in a row, for each unit of effort.
const patience = 24

// mutate tries random changes. It stops when they have gained enough to be worth another orderly
// pass, or when too many in a row have gained nothing.
func (s *shrinker) mutate() {
	tries := patience * s.effort
	if s.canListSwitches() && len(s.best.Faults) == s.best.Result.Stalls {
		tries /= 30 // the schedule has far more to give
	}
	for before := s.cost; s.cost >= before-faultCost; {
		if s.firstBetter(tries, func(int) Attempt { return s.mutant() }) < 0 {
			return
		}
	}
}

func (s *shrinker) mutant() Attempt {
	switch choice := s.rand.IntN(8); {
	case len(s.best.Faults) < 2:
	case choice < 2 && slices.ContainsFunc(s.best.Faults, isInjected):
		return s.redrawn()
	case choice < 4 || choice < 6 && !s.wantsDetails():
		return Attempt{Case: s.thinned()}
	}
	c := s.best.Clone()
	if n := s.best.Ops(); n > 0 && s.wantsDetails() && s.oneIn(4) {
		from, to := s.span(n)
		c = s.withoutOps(from, to)
	} else {
		s.change(&c)
	}
	for s.oneIn(3) {
		s.change(&c)
	}
	if s.oneIn(3) {
		s.reseed(&c, 0)
	}
	return Attempt{Case: c}
}

func (s *shrinker) oneIn(n int) bool { return s.rand.IntN(n) == 0 }

func (s *shrinker) change(c *saved.Case) {
	switch choice := s.rand.IntN(8); {
	case choice < 1 || len(c.Faults) == 0:
		s.lowerSetting(c)
	case choice < 4:
		s.cutSomeTime(c)
	case choice < 7:
		from, to := s.span(len(c.Faults))
		c.Faults = slices.Delete(c.Faults, from, to)
	default:
		s.weaken(&c.Faults[s.rand.IntN(len(c.Faults))])
	}
}

// span picks a run of the numbers below n, usually a short one.
func (s *shrinker) span(n int) (from, to int) {
	size := 1 + s.rand.IntN(n)>>s.rand.IntN(6)
	from = s.rand.IntN(n - size + 1)
	return from, from + size
}

func (s *shrinker) lowerSetting(c *saved.Case) {
	if loose := s.loose(); len(loose) > 0 {
		setting := loose[s.rand.IntN(len(loose))]
		c.Settings[setting.Name] = setting.Format(setting.Min + s.rand.Int64N(setting.N-setting.Min))
	}
}

// cutSomeTime favours the stretches that begin as a fault begins or ends.
func (s *shrinker) cutSomeTime(c *saved.Case) {
	from := time.Duration(0)
	if s.rand.IntN(3) > 0 {
		f := c.Faults[s.rand.IntN(len(c.Faults))]
		from = f.Time + f.For*time.Duration(s.rand.IntN(2))
	}
	from += s.below(s.best.Result.Time-from) >> s.rand.IntN(12)
	s.cutTime(c, from, s.below(s.best.Result.Time-from)>>s.rand.IntN(5))
}

// cutTime takes a stretch of time out of the schedule. Starts and ends keep
// their order, so faults that did not overlap still do not.
func (s *shrinker) cutTime(c *saved.Case, from, length time.Duration) {
	move := func(t time.Duration) time.Duration { return t - min(max(t-from, 0), length) }
	for i := range c.Faults {
		f := &c.Faults[i]
		if f.For > 0 {
			f.For = max(move(f.Time+f.For)-move(f.Time), 1)
		}
		f.Time = move(f.Time)
	}
	// A duration longer than the cut's end may be what sets the run's length.
	for _, setting := range s.loose() {
		if setting.IsDuration && time.Duration(setting.N) > from+length && s.rand.IntN(4) > 0 {
			c.Settings[setting.Name] = setting.Format(max(setting.N-int64(length), setting.Min))
		}
	}
}

// weaken shortens a fault, spares one of its hosts, or takes the crash from a hold.
func (s *shrinker) weaken(f *kernel.Fault) {
	switch side := []*[]string{&f.Hosts, &f.Peers}[s.rand.IntN(2)]; {
	case len(*side) > 1 && s.rand.IntN(2) == 0:
		i := s.rand.IntN(len(*side))
		*side = slices.Delete(slices.Clone(*side), i, i+1)
	case f.Crash.Kind != "" && f.For > 0 && s.oneIn(3):
		f.Crash = kernel.Crash{}
	case f.Crash.For > 0 && s.oneIn(2):
		f.Crash.For = 1 + s.below(f.Crash.For)
	case f.For > 0:
		f.For = 1 + s.below(f.For)
	}
}

func (s *shrinker) below(d time.Duration) time.Duration {
	return time.Duration(s.rand.Int64N(max(int64(d), 1)))
}
