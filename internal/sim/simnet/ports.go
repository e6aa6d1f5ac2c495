package simnet

import (
	"maps"
	"net/netip"
	"slices"
)

// The ports that a host picks from.
const (
	firstEphemeral = 32768
	ephemeralPorts = 28232
)

// portTable says who has each of a host's ports, for one protocol.
type portTable[T any] struct {
	bound   map[int]binding[T]
	dialled map[int]bool // the local ports of outgoing streams
	picked  int          // runs on across boots, so that a port is not soon reused
}

// binding is who hears a port at each address. A wildcard holds both.
type binding[T any] struct{ loopback, public *T }

// pick returns an unused port, or zero if there is none.
func (t *portTable[T]) pick() uint16 {
	for range ephemeralPorts {
		port := firstEphemeral + t.picked
		t.picked = (t.picked + 1) % ephemeralPorts
		if _, bound := t.bound[port]; !bound && !t.dialled[port] {
			return uint16(port)
		}
	}
	return 0
}

// reserve is pick for an outgoing stream, which deletes it from dialled later.
func (t *portTable[T]) reserve() uint16 {
	port := t.pick()
	if t.dialled == nil {
		t.dialled = map[int]bool{}
	}
	t.dialled[int(port)] = true
	return port
}

func (t *portTable[T]) bind(at netip.AddrPort, owner *T) (uint16, error) {
	port := at.Port()
	if port == 0 {
		port = t.pick()
	}
	b := t.bound[int(port)]
	onLoopback, onPublic := at.Addr() == loopback || at.Addr().IsUnspecified(), at.Addr() != loopback
	if port == 0 || onLoopback && b.loopback != nil || onPublic && b.public != nil {
		return 0, errInUse
	}
	if onLoopback {
		b.loopback = owner
	}
	if onPublic {
		b.public = owner
	}
	if t.bound == nil {
		t.bound = map[int]binding[T]{}
	}
	t.bound[int(port)] = b
	return port, nil
}

func (t *portTable[T]) unbind(port uint16, owner *T) {
	b := t.bound[int(port)]
	if b.loopback == owner {
		b.loopback = nil
	}
	if b.public == owner {
		b.public = nil
	}
	if t.bound[int(port)] = b; b == (binding[T]{}) {
		delete(t.bound, int(port))
	}
}

// find returns who hears an address of this host, or nil.
func (t *portTable[T]) find(at netip.AddrPort) *T {
	b := t.bound[int(at.Port())]
	if at.Addr() == loopback {
		return b.loopback
	}
	return b.public
}

// owners lists everyone who is bound, by port.
func (t *portTable[T]) owners() []*T {
	var owners []*T
	for _, port := range slices.Sorted(maps.Keys(t.bound)) {
		b := t.bound[port]
		if b.loopback != nil {
			owners = append(owners, b.loopback)
		}
		if b.public != nil && b.public != b.loopback {
			owners = append(owners, b.public)
		}
	}
	return owners
}
