package kernel

import (
	"slices"
	"time"
)

// Trigger decides when one site injects its fault on one host, or on the link between
// two. Each call of Fire is an opportunity. Every trigger has its own random stream,
// so that it shifts no other. A nil Trigger never fires, so an inactive site costs a
// nil check.
type Trigger struct {
	kernel     *Kernel
	site       *Site
	host, peer *Host
	chance     float64
	stream     Rand
	origin     Rand
	supplied   []Fault
	byTest     bool // it is an AskedTrigger
	asked      bool // for the present opportunity

	// The latest opportunity was the nth at this time.
	at  time.Duration
	nth int
}

// Trigger returns the trigger of s for host and peer, which may be nil. The
// caller keeps it for the whole run, across boots, and asks only once.
func (k *Kernel) Trigger(s *Site, host, peer *Host) *Trigger {
	var chance float64
	if !k.gate.explicit {
		chance = k.fireChance(s)
	}
	if chance == 0 && k.gate.atSites[k.gate.supplyKey(keyOf(s, host, peer))] == nil {
		return nil
	}
	return k.newTrigger(s, host, peer, chance)
}

// AskedTrigger is a trigger that the seed never fires. It is for FireIf.
func (k *Kernel) AskedTrigger(s *Site, host *Host) *Trigger {
	t := k.newTrigger(s, host, nil, 0)
	t.byTest = true
	return t
}

func keyOf(s *Site, host, peer *Host) triggerKey {
	key := triggerKey{site: s.Name, host: host.Name}
	if peer != nil {
		key.peer = peer.Name
	}
	return key
}

func (k *Kernel) newTrigger(s *Site, host, peer *Host, chance float64) *Trigger {
	key := keyOf(s, host, peer)
	stream := k.Stream("trigger", key.site, key.host, key.peer)
	t := &Trigger{
		kernel: k, site: s, host: host, peer: peer, chance: chance,
		stream: stream, origin: stream, supplied: k.gate.atSites[k.gate.supplyKey(key)], at: -1,
	}
	k.Reseedable(&t.stream)
	return t
}

// Fire reports whether the fault happens at this opportunity.
func (t *Trigger) Fire() bool { return t != nil && t.fire() }

// FireIf is like Fire, but the caller decides instead of the seed. In a replay the plan
// decides, as it does for Inject.
func (t *Trigger) FireIf(asked bool) bool {
	t.asked = asked && !t.kernel.gate.explicit
	return t.fire()
}

func (t *Trigger) fire() bool {
	k := t.kernel
	if k.gate.closed || k.stopped || t.isOff() {
		return false
	}
	t.nth++
	if t.at != k.now {
		t.at, t.nth = k.now, 0
	}
	switch {
	case len(t.supplied) > 0 && t.supplied[0].dueAt(t.at, t.nth):
		t.supplied = t.supplied[1:]
	case t.asked:
	case !t.stream.Chance(t.chance):
		return false
	}
	f := Fault{Type: Fired, Kind: t.site.Name, Time: t.at, Nth: t.nth, Hosts: t.host.nameList}
	e := Event{Kind: KindFault, Host: t.host.ID, Peer: NoHost, A: k.NextFaultID()}
	if t.peer != nil {
		f.Peers, e.Peer = t.peer.nameList, t.peer.ID
	}
	k.gate.passed = append(k.gate.passed, f)
	k.count(t.site).Fired++
	k.fold(t.site.hash)
	k.Emit(e, t.site.Name)
	return true
}

// isOff reports whether the site is turned off for the trigger's hosts. That also stops
// the faults that a plan supplies, so the shrinker cannot produce a fault that the test
// has ruled out.
func (t *Trigger) isOff() bool {
	return !t.byTest && (t.host.SitesOff || t.peer != nil && t.peer.SitesOff || slices.Contains(t.host.Spared, t.site))
}

// IfEnabled is for a place where the site's fault is opt-in. It returns t if the test has
// enabled the site by name or the plan lists the faults, and otherwise nil.
func (t *Trigger) IfEnabled() *Trigger {
	if t == nil || t.kernel.gate.explicit || t.kernel.config.Buggify.allows(&Site{Name: t.site.Name, OptIn: true}) {
		return t
	}
	return nil
}

// Name is that of the trigger's site.
func (t *Trigger) Name() string { return t.site.Name }

// Detail is the stream from which to draw the size of the fault that just
// fired. It depends only on the opportunity, so a supplied fault draws what
// the recorded one did.
func (t *Trigger) Detail() Rand {
	return t.origin.Split(uint64(t.at)).Split(uint64(t.nth))
}
