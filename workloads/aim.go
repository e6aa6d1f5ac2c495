package workloads

import (
	"math/rand/v2"
	"time"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

// aim times strikes to moments: inside I/O, and just after a state changes.
// It takes a kind of moment with a chance that falls as that kind recurs, so a
// rare election is not drowned out by constant disk writes.
type aim struct {
	hosts  hostSet
	rand   *rand.Rand
	seen   map[momentKind]int
	hits   *detsim.Queue[*simtest.Host]
	wanted bool
}

type momentKind struct{ name, value string }

func newAim(t *simtest.T, hosts hostSet, r *rand.Rand) *aim {
	a := &aim{hosts: hosts, rand: r, seen: map[momentKind]int{}, hits: detsim.NewQueue[*simtest.Host](t.Env(), 1)}
	t.OnMoment(a.consider)
	return a
}

func (a *aim) consider(m simtest.Moment) {
	if !a.wanted || !a.hosts[m.Host] {
		return
	}
	kind := momentKind{m.Name, m.Value}
	a.seen[kind]++
	if a.rand.IntN(4+2*a.seen[kind]) == 0 {
		a.wanted = false
		a.hits.TrySend(m.Host)
	}
}

// await returns the host at which a chosen moment came, or fallback if none did
// in time, or nil if the phase has ended.
func (a *aim) await(env detsim.Env, timeout time.Duration, ended detsim.Waitable, fallback *simtest.Host) *simtest.Host {
	a.wanted = true
	defer func() { a.wanted = false }()
	switch env.Wait(timeout, ended, a.hits) {
	case 0:
		return nil
	case detsim.TimedOut:
		return fallback
	}
	host, _ := a.hits.TryRecv()
	// Half the time, let what the moment started get part of the way.
	if a.rand.IntN(2) == 0 {
		delay := time.Duration(a.rand.Int64N(int64(timeout>>(2+a.rand.IntN(8))) + 1))
		if env.Wait(delay, ended) != detsim.TimedOut {
			return nil
		}
	}
	return host
}
