package simnet

import (
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// keepAliveIdle is package net's default, for dialled and accepted
	// connections alike.
	keepAliveIdle = 15 * time.Second
	// patience is how long a stream bears a peer that it cannot reach.
	patience = 2 * time.Minute
	// longestBackoff bounds the wait for a retransmission once a link is up.
	longestBackoff = time.Second
)

func (s *stream) signal(kind packetKind) { s.send(s.link.newPacket(kind, nil)) }

// send queues p behind whatever is in flight. Only the head of the outbox is
// ever delivered, so no fault can reorder a stream or leave a hole in it.
func (s *stream) send(p *packet) {
	latency := s.link.latency()
	if s.faults.spike.Fire() {
		latency += extraDelay(s.faults.spike, longestDelay)
	}
	p.due = s.kernel.After(latency)
	if s.outbox.push(p); s.outbox.head == p {
		s.kernel.Arm(&s.delivery, p.due)
	}
	if s.slot == 0 {
		s.link.streams = append(s.link.streams, s)
		s.slot = len(s.link.streams)
		s.suspect()
	}
}

// deliver hands the peer what is due, or stalls until resume.
func (s *stream) deliver() {
	now := s.kernel.Now()
	if s.link.blocked() {
		s.stalledAt, s.lost = now, s.link.down()
		if s.lost && s.state == stateBroken {
			s.discardOutbox("connection is broken") // nobody is left to send it again
			s.retire()
		}
		return
	}
	for p := s.outbox.head; p != nil; p = s.outbox.head {
		if p.kind == kindConnect && s.peer.backlogFull() {
			p.due = s.kernel.After(connectRetry)
		}
		if p.due > now {
			s.kernel.Arm(&s.delivery, p.due)
			return
		}
		if p.kind == kindData && s.faults.reset.Fire() {
			s.sever()
			return
		}
		s.peer.receive(s.outbox.pop())
	}
	s.retire()
}

func (s *stream) receive(p *packet) {
	gone := s.closed || s.state == stateBroken
	switch {
	case p.kind == kindReset:
		s.reset()
	case p.kind == kindFinish && s.state == stateOpen:
		s.finished = true
		s.readers.WakeAll()
	case gone:
		if s.outbox.head == nil || s.outbox.tail.kind != kindReset {
			s.signal(kindReset)
		}
		p.drop("connection is closed")
		return
	case p.kind == kindData:
		p.emit(kernel.KindDeliver, p.label)
		s.received.Write(p.data)
		s.readers.WakeAll()
	case p.kind == kindConnect:
		s.answer()
	case p.kind == kindAccept:
		s.state = stateOpen
		s.emit(changeConnected)
		s.readers.WakeAll()
	}
	p.free()
}

// resume goes on after a fault of either link has ended, if no other remains.
func (s *stream) resume() {
	if s.reachable() {
		s.giveUpAt = kernel.Never
	}
	if s.link.blocked() {
		return
	}
	s.acknowledge()
	if p := s.outbox.head; p != nil && !s.delivery.Armed() {
		wait := s.link.latency()
		if s.lost {
			// A sender doubles its pause between tries, so the next may be as
			// far off as the first is past.
			r := s.link.chance(p.message)
			wait += r.Between(0, min(s.kernel.Now()-s.stalledAt, longestBackoff))
		}
		s.kernel.Arm(&s.delivery, s.kernel.After(wait))
	}
}

func (s *stream) reachable() bool { return !s.link.down() && !s.link.back.down() }

// suspect starts keep-alives if the peer cannot be reached. They are not sent
// on a healthy connection, where they would change nothing and hide deadlocks.
func (s *stream) suspect() {
	if s.reachable() || s.giveUpAt != kernel.Never {
		return
	}
	wait := patience
	if t := s.faults.earlyGiveUp; t.Fire() {
		r := t.Detail()
		wait = r.Spread(100*time.Millisecond, keepAliveIdle)
	}
	s.giveUpAt = s.kernel.After(wait)
	s.armKeepAlive()
}

func (s *stream) armKeepAlive() {
	s.keepAlive.Fire = s.checkPeer
	s.kernel.Arm(&s.keepAlive, min(s.kernel.After(keepAliveIdle), s.giveUpAt))
}

func (s *stream) checkPeer() {
	switch {
	case s.kernel.Now() >= s.giveUpAt:
		s.timeOut()
	case !s.reachable():
		s.armKeepAlive()
	case s.peer.state == stateBroken && s.outbox.head == nil:
		s.signal(kindKeepAlive)
	}
}

func (s *stream) timeOut() {
	s.fail(changeTimedOut, syscall.ETIMEDOUT)
	if s.peer.slot != 0 {
		s.peer.armKeepAlive()
	}
}

// vanish forgets this end in a power loss. Of what is in flight, the part that
// had left the host may still arrive.
func (s *stream) vanish() {
	var left packetQueue
	if s.delivery.Armed() && !s.link.isLoopback() {
		r := s.link.chance(s.outbox.head.message)
		for s.outbox.head != nil && r.IntN(4) != 0 {
			left.push(s.outbox.pop())
		}
	}
	s.state, s.closed = stateBroken, true
	s.discardOutbox("sender lost power")
	if s.outbox = left; left.head != nil {
		s.kernel.Arm(&s.delivery, left.head.due)
	}
	s.wakeAll()
	s.retire()
}

func (s *stream) discardOutbox(why string) {
	s.kernel.Disarm(&s.delivery)
	for s.outbox.head != nil {
		s.outbox.pop().drop(why)
	}
}

// retire takes the stream off its link, if it is over and has nothing in flight.
func (s *stream) retire() {
	if s.outbox.head != nil || s.slot == 0 || !s.closed && s.state != stateBroken {
		return
	}
	streams := s.link.streams
	last := len(streams) - 1
	streams[s.slot-1], streams[last].slot = streams[last], s.slot
	streams[last] = nil
	s.link.streams, s.slot, s.giveUpAt = streams[:last], 0, kernel.Never
	s.kernel.Disarm(&s.keepAlive)
}
