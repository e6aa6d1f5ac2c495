package workloads

import "github.com/dst/dst/detsim/simtest"

// Resets resets one TCP connection among the hosts at a time, at both ends, as
// a load balancer or a firewall may. Other connections and new ones work.
func Resets(hosts []*simtest.Host, options ...Option) Workload {
	return faults("resets", hosts, options, func(s *striker, victim *simtest.Host) {
		s.strikeConnection(simtest.Reset, victim)
	})
}

// Blackholes makes one TCP connection among the hosts at a time fall silent for
// good, as when a firewall forgets it. Other connections and new ones work.
//
// The silence outlasts the hostile phase. Without a deadline of its own, a
// program waits for TCP's: minutes if it is idle, a quarter of an hour if not.
func Blackholes(hosts []*simtest.Host, options ...Option) Workload {
	return faults("blackholes", hosts, options, func(s *striker, victim *simtest.Host) {
		s.strikeConnection(simtest.Blackhole, victim)
	})
}

// Moves kills a host, and boots it again at a new IP address with the same disk,
// as when a container is rescheduled. Its name resolves to the new address, and
// nothing answers at the old one.
func Moves(hosts []*simtest.Host, options ...Option) Workload {
	return faults("moves", hosts, options, func(s *striker, victim *simtest.Host) {
		s.bringDown(simtest.Fault{Kind: simtest.Move, For: s.duration()}, victim, 1)
	})
}

// strikeConnection does nothing if the victim has no connection to another of the hosts.
func (s *striker) strikeConnection(kind simtest.FaultKind, victim *simtest.Host) {
	names, byName := make([]string, len(s.hosts)), map[string]*simtest.Host{}
	for i, h := range s.hosts {
		names[i], byName[h.Name()] = h.Name(), h
	}
	if f, ok := s.world.PickConnection(victim.Name(), names, s.rand.IntN); ok {
		s.t.Inject(simtest.Fault{
			Kind: kind, Hosts: []*simtest.Host{byName[f.Hosts[0]]}, Peers: []*simtest.Host{byName[f.Peers[0]]},
			Port: f.Port, Older: f.Older,
		})
	}
}
