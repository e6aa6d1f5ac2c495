package simnet

import "time"

// Readiness is what poll reports.
type Readiness struct {
	Readable, Writable bool
	// ReadClosed says that nothing more will arrive, and HungUp that nothing
	// can be sent either.
	ReadClosed, HungUp bool
	Failed             bool
}

// Poll says which calls would not give EAGAIN.
func (s *Socket) Poll() Readiness {
	r := Readiness{Failed: s.errno != 0, ReadClosed: s.readClosed}
	switch c := s.stream; {
	case s.protocol == UDP:
		r.Readable, r.Writable, r.HungUp = s.inbox.head != nil || s.readClosed, true, s.readClosed && s.writeClosed
	case s.listener != nil:
		r.Readable = len(s.listener.queue) > 0
	case c == nil:
		r.Readable, r.Writable, r.HungUp = s.readClosed, true, true
	case c.state != stateConnecting:
		broken := c.state == stateBroken
		r.ReadClosed = r.ReadClosed || c.finished || broken
		r.Readable, r.Writable = r.ReadClosed || c.received.Len() > 0, broken || s.writeClosed || c.room() > 0
		r.HungUp = broken || r.ReadClosed && s.writeClosed
	}
	return r
}

// Unread is FIONREAD: the bytes that have arrived, or the next datagram's size.
func (s *Socket) Unread() int {
	switch {
	case s.stream != nil:
		return s.stream.received.Len()
	case s.inbox.head != nil:
		return len(s.inbox.head.data)
	}
	return 0
}

// Unacknowledged is SIOCOUTQ: the bytes written that the peer does not have yet.
func (s *Socket) Unacknowledged() int {
	c := s.stream
	if c == nil || c.state != stateOpen {
		return 0
	}
	n := c.peer.overflow()
	for p := c.outbox.head; p != nil; p = p.next {
		n += len(p.data)
	}
	return n
}

// State is a state of TCP, numbered as Linux does.
type State uint8

const (
	Established State = 1
	SYNSent     State = 2
	FinWait1    State = 4
	FinWait2    State = 5
	Closed      State = 7
	CloseWait   State = 8
	Listening   State = 10
)

// Info is the part of TCP_INFO that is modelled.
type Info struct {
	State               State
	Retransmits, Probes int
	RoundTrip, Timeout  time.Duration
	// SinceHeard is the time since the peer's last packet.
	SinceHeard time.Duration
}

// Info describes a TCP socket.
func (s *Socket) Info() Info {
	c := s.stream
	switch {
	case s.listener != nil:
		return Info{State: Listening}
	case c == nil || c.state != stateConnecting && !s.Connected():
		return Info{State: Closed}
	}
	info := Info{
		State: Established, Retransmits: c.retries, Probes: c.probes,
		RoundTrip: c.link.roundTrip(), Timeout: c.pause(), SinceHeard: s.kernel.Now() - c.heardAt,
	}
	switch {
	case c.state == stateConnecting:
		info.State = SYNSent
	case c.finished:
		info.State = CloseWait
	case s.writeClosed && c.peer.finished:
		info.State = FinWait2
	case s.writeClosed:
		info.State = FinWait1
	}
	return info
}
