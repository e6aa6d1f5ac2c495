package native

import (
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

var slowSite = kernel.Register(kernel.Site{Name: "scheduler/slow-goroutine", Device: true, Rate: 1})

const (
	minStall, maxStall = 100 * time.Microsecond, 20 * time.Millisecond
	// A host's goroutines together lose at most stallBudget in any second, so that
	// a generous timeout is never the cause of a failure.
	stallBudget = 40 * time.Millisecond
)

// slowness stalls a host's goroutines now and then, at switch points, as a busy
// operating system or the collector does.
type slowness struct {
	trigger *kernel.Trigger
	// About one switch point in stride is an opportunity to stall, so that the first
	// stall comes early in some runs and late in others. passed counts them all.
	stride, passed uint64
	salt           kernel.Rand
	// paidAt enforces stallBudget, as a token bucket would. It is when the budget will
	// have recovered from the stalls so far.
	paidAt time.Duration
}

func (s *simulation) slownessOf(h *kernel.Host) *slowness {
	slow, known := s.slow[h]
	if !known {
		if trigger := s.k.Trigger(slowSite, h, nil); trigger != nil {
			r := s.k.Stream("slowness")
			slow = &slowness{trigger: trigger, stride: []uint64{1, 1, 4, 16, 128}[r.IntN(5)], salt: r}
		}
		s.slow[h] = slow
	}
	return slow
}

func (s *slowness) mayStall(at *callSite) {
	const price = time.Second / stallBudget
	k := sim.k
	s.passed++
	if draw := s.salt.Split(s.passed); draw.Uint64()%s.stride != 0 || s.paidAt > k.Now()+time.Second-maxStall*price || !s.trigger.Fire() {
		return
	}
	r := s.trigger.Detail()
	d := kernel.RoundDown(r.Spread(minStall, maxStall))
	// Waking in the very instant of a timer lets the two interleave.
	if gap := k.NextTimer() - k.Now(); gap > 0 && gap <= maxStall && r.IntN(3) == 0 {
		d = gap
	}
	s.paidAt = max(s.paidAt, k.Now()) + d*price
	k.Stall(&at.point, d)
}
