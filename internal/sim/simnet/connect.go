package simnet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// connectRetry is how long a dial that met a full backlog waits to try again.
const connectRetry = time.Second

// change is what happened to a connection. It is the B of a KindConn event,
// whose A is the local port.
type change int64

const (
	changeDialling change = iota
	changeAccepted
	changeConnected
	changeRefused
	changeHalfClosed
	changeClosed
	changeAborted
	changeReset
	changeTimedOut
)

var changeNames = [...]string{
	"dialling", "accepted", "connected", "refused", "half-closed", "closed", "aborted", "reset", "timed out",
}

func (s *stream) emit(c change) {
	var text string
	if s.kernel.Recording() {
		text = fmt.Sprintf("%s (port %d to %d)", changeNames[c], s.local.Port(), s.remote.Port())
	}
	s.kernel.Emit(kernel.Event{
		Kind: kernel.KindConn, Host: s.link.from.host.ID, Peer: s.link.to.host.ID,
		A: int64(s.local.Port()), B: int64(c),
	}, text)
}

// newStream makes either end. A listener becomes the owner of the server's.
func (p *process) newStream(network string, l *link, local, remote netip.AddrPort) *stream {
	s := &stream{
		handle: p.newHandle(network), link: l, faults: l.faultsOfStreams(),
		room: l.network.streamWindow(), giveUpAt: kernel.Never,
	}
	s.proto, s.local, s.remote = tcp, local, remote
	s.delivery.Fire = s.deliver
	return s
}

func (p *process) dialStream(ctx context.Context, network string, l *link, to netip.AddrPort) (net.Conn, error) {
	from := netip.AddrPortFrom(p.sourceFor(to.Addr()), p.tcp.reserve())
	if from.Port() == 0 {
		return nil, errNoPort
	}
	s, server := p.newStream(network, l, from, to), p.newStream(network, l.back, to, from)
	s.peer, server.peer = server, s
	s.state, s.dialled = stateConnecting, true
	s.emit(changeDialling)
	s.signal(kindConnect)
	if err := s.awaitAnswer(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stream) awaitAnswer(ctx context.Context) error {
	k := s.kernel
	for giveUp := k.After(patience); s.state == stateConnecting; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if k.Now() >= giveUp {
			s.timeOut()
			break
		}
		k.JoinContext(ctx)
		k.Join(&s.readers.WaitList)
		k.ParkUntil("an answer to a dial", giveUp)
	}
	switch {
	case s.closed:
		return net.ErrClosed
	case s.state == stateBroken:
		return s.takeError("connect")
	}
	return nil
}

// backlogFull reports whether the dial for this unborn end has to wait.
func (s *stream) backlogFull() bool {
	l := s.link.from.tcp.find(s.local)
	return l != nil && len(l.backlog) >= maxBacklog
}

// answer accepts or refuses the dial that has reached this unborn end.
func (s *stream) answer() {
	l := s.link.from.tcp.find(s.local)
	if l == nil || s.faults.refuse.Fire() {
		s.state = stateBroken
		s.signal(kindReset)
		return
	}
	s.state, s.process, s.network = stateOpen, l.process, l.network
	s.emit(changeAccepted)
	s.signal(kindAccept)
	l.backlog = append(l.backlog, s)
	l.readers.WakeAll()
}

// reset breaks this end as a reset from the peer does.
func (s *stream) reset() {
	switch {
	case s.state == stateConnecting:
		s.fail(changeRefused, syscall.ECONNREFUSED)
	case s.finished:
		s.fail(changeReset, syscall.EPIPE)
	default:
		s.fail(changeReset, syscall.ECONNRESET)
	}
}

// sever resets both ends at once, as a firewall between them may.
func (s *stream) sever() {
	s.reset()
	s.peer.reset()
}

// fail breaks this end without telling the peer. What it has received can
// still be read.
func (s *stream) fail(c change, errno syscall.Errno) {
	if s.state == stateConnecting || s.state == stateOpen {
		s.errno = errno
		s.emit(c)
	}
	s.state = stateBroken
	s.discardOutbox("connection is broken")
	s.wakeAll()
	s.retire()
}
