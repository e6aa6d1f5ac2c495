package shrink

import (
	"slices"
	"time"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// mutate tries random changes until they have gained enough to be worth
// another orderly pass, and reports false if they give out first.
func (s *shrinker) mutate() bool {
	before := s.cost
	tries := patience
	if s.canListSwitches() && len(s.best.Faults) == s.best.Result.Stalls {
		tries /= 30 // the schedule has far more to give
	}
	for failures := 0; failures < tries && s.running(); failures++ {
		if s.try(s.mutant()) {
			if s.cost < before-faultCost {
				return true
			}
			failures = 0
		}
	}
	return false
}

func (s *shrinker) mutant() saved.Case {
	c := s.best.Clone()
	if n := s.best.Ops(); n > 0 && s.rand.IntN(4) == 0 {
		from, to := s.span(n)
		c = s.withoutOps(from, to)
	} else {
		s.change(&c)
	}
	for s.rand.IntN(3) == 0 {
		s.change(&c)
	}
	if s.rand.IntN(3) == 0 {
		c.Seed = s.rand.Uint64N(1e6)
	}
	return c
}

func (s *shrinker) change(c *saved.Case) {
	switch choice := s.rand.IntN(8); {
	case choice < 1 || len(c.Faults) == 0:
		s.lowerSetting(c)
	case choice < 4:
		s.cutTime(c)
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

// cutTime takes a stretch of time out of the schedule. Starts and ends keep
// their order, so faults that did not overlap still do not.
func (s *shrinker) cutTime(c *saved.Case) {
	from := time.Duration(0)
	if s.rand.IntN(3) > 0 {
		f := c.Faults[s.rand.IntN(len(c.Faults))]
		from = f.Time + f.For*time.Duration(s.rand.IntN(2))
	}
	from += s.below(s.best.Result.Time-from) >> s.rand.IntN(12)
	length := s.below(s.best.Result.Time-from) >> s.rand.IntN(5)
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

// weaken shortens a fault, or spares one of its hosts.
func (s *shrinker) weaken(f *kernel.Fault) {
	switch side := []*[]string{&f.Hosts, &f.Peers}[s.rand.IntN(2)]; {
	case len(*side) > 1 && s.rand.IntN(2) == 0:
		i := s.rand.IntN(len(*side))
		*side = slices.Delete(slices.Clone(*side), i, i+1)
	case f.For > 0:
		f.For = 1 + s.below(f.For)
	}
}

func (s *shrinker) below(d time.Duration) time.Duration {
	return time.Duration(s.rand.Int64N(max(int64(d), 1)))
}
