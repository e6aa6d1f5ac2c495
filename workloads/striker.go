package workloads

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/kernel"
)

// Option changes a fault workload.
type Option struct{ apply func(*limits) }

type limits struct {
	maxDown   int
	maxFor    time.Duration
	maxSkew   time.Duration
	everySeed bool
}

// MaxDown keeps [Crashes] and [Pauses] from acting when more than n of their
// hosts would then be down or paused. By default all of them may be.
func MaxDown(n int) Option { return Option{func(l *limits) { l.maxDown = n }} }

// MaxDuration bounds how long one fault lasts. The default is a quarter of
// [Phases].Hostile.
func MaxDuration(d time.Duration) Option { return Option{func(l *limits) { l.maxFor = d }} }

// MaxSkew bounds one jump of a wall clock in [ClockSkew]. The default is an hour.
func MaxSkew(d time.Duration) Option { return Option{func(l *limits) { l.maxSkew = d }} }

// EverySeed keeps the workload on in every run. By default each fault workload
// sits out some, because many bugs need other faults to be absent.
func EverySeed() Option { return Option{func(l *limits) { l.everySeed = true }} }

// pace is how hard a fault workload strikes in one run.
type pace string

const (
	off     pace = "off"
	gentle  pace = "gentle"
	steady  pace = "steady"
	furious pace = "furious"
)

// strikes is how many would fit in the longest hostile phase.
var strikes = map[pace]time.Duration{gentle: 8, steady: 24, furious: 72}

// striker is what the fault workloads share: when to strike, and whom.
type striker struct {
	limits
	t     *simtest.T
	name  string
	hosts []*simtest.Host
	rand  *rand.Rand
	ended detsim.Waitable
	gap   time.Duration // the mean time between strikes
	// At most one of these is set. With neither, this run strikes blindly.
	aim   *aim
	chase *chase
}

// faults makes a workload that calls strike now and then, with a victim.
func faults(name string, hosts []*simtest.Host, options []Option, strike func(s *striker, victim *simtest.Host)) Workload {
	return Workload{Name: name, Run: func(ctx context.Context, t *simtest.T) error {
		s := newStriker(ctx, t, name, hosts, options)
		for s != nil {
			victim := s.await()
			if victim == nil {
				break
			}
			strike(s, victim)
		}
		return nil
	}}
}

// newStriker returns nil if the workload sits this run out.
func newStriker(ctx context.Context, t *simtest.T, name string, hosts []*simtest.Host, options []Option) *striker {
	phase, ok := ctx.Value(phaseKey{}).(time.Duration)
	if !ok {
		phase = 10 * time.Second
	}
	s := &striker{
		limits: limits{maxDown: len(hosts), maxFor: phase / 4, maxSkew: time.Hour},
		t:      t, name: name, hosts: hosts, rand: t.Rand(name), ended: detsim.Done(ctx),
	}
	for _, o := range options {
		o.apply(&s.limits)
	}
	paces := []pace{off, off, gentle, gentle, steady, steady, furious}
	if s.everySeed {
		paces = paces[2:]
	} else if simtest.Pick(t, "faults", "few", "many") == "few" {
		paces = append(paces, off, off, off, off, off)
	}
	p := simtest.Pick(t, name, paces...)
	if p == off || len(hosts) == 0 {
		return nil
	}
	s.gap = phase / strikes[p]
	switch {
	case !simtest.Pick(t, name+".aimed", false, true, true, true):
	case t.Bool(name + ".chase"):
		s.chase = newChase(t, hosts, t.Rand(name+".aim"))
	default:
		s.aim = newAim(t, hosts, t.Rand(name+".aim"))
	}
	return s
}

// await waits for the next strike, and returns nil when the phase is over.
func (s *striker) await() *simtest.Host {
	env := s.t.Env()
	wait := time.Duration(s.rand.Int64N(int64(2*s.gap) + 1))
	victim := s.hosts[s.rand.IntN(len(s.hosts))]
	if s.chase != nil {
		if next := s.chase.next(env, s.maxFor/2, s.ended); next != nil {
			return next
		}
	}
	switch {
	case s.aim != nil && s.rest(wait/4):
		return s.aim.await(env, 2*wait, s.ended, victim)
	case s.aim != nil || !s.rest(wait):
		return nil
	case s.chase != nil:
		return s.chase.begin(victim)
	}
	return victim
}

// rest waits, and reports whether the phase goes on.
func (s *striker) rest(d time.Duration) bool { return s.t.Env().Wait(d, s.ended) == detsim.TimedOut }

// duration is anything from an instant to the longest, evenly by magnitude.
func (s *striker) duration() time.Duration { return s.spread(s.maxFor/2000, s.maxFor) }

// longDuration is for faults that do nothing unless they outlast a timeout.
func (s *striker) longDuration() time.Duration {
	if simtest.Pick(s.t, s.name+".lasting", false, false, true) {
		return s.spread(s.maxFor/3, s.maxFor)
	}
	return s.spread(s.maxFor/64, s.maxFor)
}

func (s *striker) spread(lo, hi time.Duration) time.Duration {
	return max(kernel.RoundDown(kernel.SpreadOf(s.rand.Uint64(), lo, hi)), 1)
}

func (s *striker) oneIn(n int) bool { return s.rand.IntN(n) == 0 }

// split returns the victim with size-1 others, and the rest.
func (s *striker) split(victim *simtest.Host, size int) (with, rest []*simtest.Host) {
	order := s.rand.Perm(len(s.hosts))
	chosen := slices.DeleteFunc(order, func(i int) bool { return s.hosts[i] == victim })[:size-1]
	for i, h := range s.hosts {
		if h == victim || slices.Contains(chosen, i) {
			with = append(with, h)
		} else {
			rest = append(rest, h)
		}
	}
	return with, rest
}

// spare is how many more hosts may go down.
func (s *striker) spare() int {
	n := s.maxDown
	for _, h := range s.hosts {
		if !h.Up() || h.Paused() {
			n--
		}
	}
	return n
}
