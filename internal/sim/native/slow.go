package native

import (
	"math/bits"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

var (
	slowSite      = kernel.Register(kernel.Site{Name: "scheduler/slow-goroutine", Device: true, Rate: 1})
	settingStalls = kernel.RegisterSetting("scheduler.stalls")
)

const (
	// The shortest stall is a stallSpread of the longest.
	maxStall, stallSpread = 20 * time.Millisecond, 200
	// A host's goroutines together lose at most stallBudget in any second, so that
	// a generous timeout is never the cause of a failure.
	stallBudget = 40 * time.Millisecond
	stallPrice  = time.Second / stallBudget
)

// These are the values of the setting "scheduler.stalls", which only an explored test draws.
const (
	// stallsEvenly gives each passage of a switch point the same chance.
	stallsEvenly = iota
	// stallsByLine gives the nth passage of a line 1/n of the chance of its first. A line
	// that runs once is then not drowned out by a loop. Stalls grow rarer and shorter as
	// they add up, so that a small test gets many, and a large one has budget left at its end.
	stallsByLine
	// stallsTogether holds every goroutine until one instant, as when the whole process
	// loses the processor. That takes the whole budget, once in each second.
	stallsTogether
)

// slowness stalls a host's goroutines now and then, at switch points, as a busy
// operating system or the collector does.
type slowness struct {
	trigger *kernel.Trigger
	style   int
	// About one switch point in stride, a power of two, is an opportunity to stall, so that
	// the first stall comes early in some runs and late in others. passed counts them all.
	stride, passed uint64
	salt           kernel.Rand
	// paidAt enforces stallBudget, as a token bucket would. It is when the budget will
	// have recovered from the stalls so far.
	paidAt time.Duration
	// allUntil is the end of the latest stall of all goroutines.
	allUntil time.Duration
	// stalls counts those by line since the budget was last whole.
	stalls uint64
}

func (s *simulation) slownessOf(h *kernel.Host) *slowness {
	slow, known := s.slow[h]
	if !known {
		if trigger := s.k.Trigger(slowSite, h, nil); trigger != nil {
			r := s.k.Stream("slowness")
			slow = &slowness{trigger: trigger, stride: []uint64{1, 1, 4, 16, 128}[r.IntN(5)], salt: r}
			if s.options.Eager {
				slow.style = s.k.Choice(settingStalls, []string{"evenly", "by-line", "together", "by-line"})
			}
			switch slow.style {
			case stallsByLine:
				slow.stride = []uint64{2, 4, 8}[r.IntN(3)]
			case stallsTogether:
				slow.paidAt = s.k.Now() + r.Spread(time.Millisecond, time.Second) // when the first is due
			}
		}
		s.slow[h] = slow
	}
	return slow
}

func (s *slowness) mayStall(at *callSite) {
	k := sim.k
	s.passed++
	joins := k.Now() < s.allUntil
	if !joins && !s.isOpportunity(at) || !s.trigger.FireIf(s.style != stallsEvenly) {
		return
	}
	if joins {
		k.Stall(&at.point, s.allUntil-k.Now())
		return
	}
	d := s.duration()
	s.paidAt = max(s.paidAt, k.Now()) + d*stallPrice
	if s.style == stallsTogether {
		s.allUntil = k.Now() + d
	}
	k.Stall(&at.point, d)
}

// left is how much of the budget is unspent.
func (s *slowness) left() time.Duration {
	return stallBudget - max(0, s.paidAt-sim.k.Now())/stallPrice
}

func (s *slowness) isOpportunity(at *callSite) bool {
	draw := s.salt.Split(s.passed)
	switch s.style {
	case stallsTogether:
		return s.paidAt <= sim.k.Now()
	case stallsByLine:
		if at.passedIn != runs {
			at.passedIn, at.passages = runs, 0
		}
		at.passages++
		ticket, _ := bits.Mul64(draw.Uint64(), (s.stride+s.stalls/2)*at.passages)
		return ticket == 0 && s.left() > 0
	}
	return draw.Uint64()&(s.stride-1) == 0 && s.paidAt <= sim.k.Now()+time.Second-maxStall*stallPrice
}

func (s *slowness) duration() time.Duration {
	k, r, longest := sim.k, s.trigger.Detail(), maxStall
	switch s.style {
	case stallsTogether:
		return stallBudget
	case stallsByLine:
		if s.paidAt <= k.Now() {
			s.stalls = 0
		}
		longest = s.left()/time.Duration(2+s.stalls/2) + 1
		s.stalls++
	}
	d := kernel.RoundDown(r.Spread(max(longest/stallSpread, 1), longest))
	// Waking in the very instant of a timer lets the two interleave.
	if gap := k.NextTimer() - k.Now(); gap > 0 && gap <= longest && r.IntN(3) == 0 {
		d = gap
	}
	return d
}
