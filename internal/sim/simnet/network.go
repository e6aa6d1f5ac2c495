// Package simnet is the simulated network.
//
// Fault model: a datagram may be lost, duplicated, delayed past later ones or
// corrupted. A stream may be refused, delayed, split or reset, but what is read
// from it is always a prefix of what was written. A link may be cut, which
// loses datagrams and stalls streams until it heals or they time out, or
// clogged, which holds everything until it is released. A host always reaches
// itself.
//
// Where operating systems differ, it behaves as Linux does.
package simnet

import (
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
)

// Network joins the hosts of one run.
type Network struct {
	// Describe, if set, labels a payload in a recorded run. On a stream a
	// payload is what one Write was given, or a part of that.
	Describe func(payload []byte) string

	kernel      *kernel.Kernel
	hosts       []*Interface // by HostID
	byName      map[string]*Interface
	packets     packetPool
	lastMessage int64

	// Settings are zero until first used, so that a run lists only those that
	// shaped it.
	latency time.Duration
	window  int
}

// New returns a network with no hosts.
func New(k *kernel.Kernel) *Network {
	return &Network{kernel: k, byName: map[string]*Interface{}}
}

// AddHost attaches h, whose deadlines follow c. Until a process listens there,
// it refuses connections.
func (n *Network) AddHost(h *kernel.Host, c *simclock.Device) *Interface {
	i := &Interface{network: n, host: h, clock: c, ip: ipOf(h.ID), lostPowerAt: kernel.Never}
	for len(n.hosts) <= int(h.ID) {
		n.hosts = append(n.hosts, nil)
	}
	n.hosts[h.ID] = i
	n.byName[h.Name] = i
	if folded := strings.ToLower(h.Name); n.byName[folded] == nil {
		n.byName[folded] = i
	}
	return i
}

// Cut stops traffic in one direction, until as many calls of Uncut.
func (n *Network) Cut(from, to kernel.HostID) {
	if from != to {
		l := n.link(from, to)
		l.cuts++
		l.suspectStreams()
		l.back.suspectStreams()
	}
}

// Uncut undoes one Cut.
func (n *Network) Uncut(from, to kernel.HostID) {
	if l := n.link(from, to); l.cuts > 0 {
		l.cuts--
		l.resume()
		l.back.resume()
	}
}

// Clog holds traffic in one direction, until as many calls of Unclog.
func (n *Network) Clog(from, to kernel.HostID) {
	if from != to {
		n.link(from, to).clogs++
	}
}

// Unclog undoes one Clog.
func (n *Network) Unclog(from, to kernel.HostID) {
	if l := n.link(from, to); l.clogs > 0 {
		l.clogs--
		l.resume()
	}
}

// Reset resets every connection between a and b, at both ends.
func (n *Network) Reset(a, b kernel.HostID) {
	if a != b {
		l := n.link(a, b)
		for _, s := range slices.Concat(l.streams, l.back.streams) {
			s.sever()
		}
	}
}

func (n *Network) link(from, to kernel.HostID) *link { return n.hosts[from].linkTo(n.hosts[to]) }

// typicalLatency is the run's scale for the time that a packet takes.
func (n *Network) typicalLatency() time.Duration {
	if n.latency == 0 {
		drawn := n.kernel.Duration("net.latency", 100*time.Microsecond, 2*time.Millisecond)
		n.latency = min(max(drawn, time.Microsecond), time.Hour)
	}
	return n.latency
}

var (
	windowNames = []string{"256KiB", "64KiB", "1MiB"}
	windowSizes = []int{256 << 10, 64 << 10, 1 << 20}
)

// streamWindow is how many bytes a writer may be ahead of its reader.
func (n *Network) streamWindow() int {
	if n.window == 0 {
		n.window = windowSizes[n.kernel.Choice("net.buffer", windowNames)]
	}
	return n.window
}
