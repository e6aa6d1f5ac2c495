//go:build linux && (amd64 || arm64)

package linux

import (
	"net/netip"
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simnet"
)

// inetSocket is a TCP or UDP socket. The network does the work, and this
// translates addresses and flags.
type inetSocket struct {
	socketBase
	net *simnet.Socket
}

func (c *call) newInetSocket(base socketBase) (socket, error) {
	protocol, number := simnet.TCP, syscall.IPPROTO_TCP
	switch base.style {
	case syscall.SOCK_STREAM:
	case syscall.SOCK_DGRAM:
		protocol, number = simnet.UDP, syscall.IPPROTO_UDP
		if base.protocol == syscall.IPPROTO_ICMP || base.protocol == syscall.IPPROTO_ICMPV6 {
			return nil, syscall.EACCES // no group may ping
		}
	case syscall.SOCK_RAW:
		return nil, syscall.EPERM
	default:
		return nil, syscall.ESOCKTNOSUPPORT
	}
	// This is also how package net learns that there is no Multipath TCP.
	if base.protocol != 0 && base.protocol != number {
		return nil, syscall.EPROTONOSUPPORT
	}
	base.protocol = number
	return &inetSocket{base, c.nic.NewSocket(protocol, base.family == syscall.AF_INET6)}, nil
}

func (s *inetSocket) kind() string {
	kind := "UDP socket"
	if s.isStream() {
		kind = "TCP socket"
	}
	if remote := s.net.Remote(); remote.IsValid() {
		return kind + " to " + remote.String()
	}
	return kind + " on " + s.net.Local().String()
}

// check returns why an address does not fit the socket. A UDP socket of IPv6
// may name its peer in either family.
func (s *inetSocket) check(a sockaddr, isPeer bool) error {
	family, least := s.family, syscall.SizeofSockaddrInet4
	if isPeer && !s.isStream() && a.family == syscall.AF_INET {
		family = syscall.AF_INET
	}
	if family == syscall.AF_INET6 {
		least = shortSockaddrInet6
	}
	switch {
	case a.size < least:
		return syscall.EINVAL
	case a.family != family:
		return syscall.EAFNOSUPPORT
	}
	return nil
}

func (s *inetSocket) bind(_ *call, at sockaddr) error {
	if err := s.check(at, false); err != nil {
		return err
	}
	return errorOf(s.net.Bind(at.ip))
}

func (s *inetSocket) connect(_ *call, to sockaddr) error {
	if to.family == syscall.AF_UNSPEC {
		s.net.Disconnect()
		return nil
	}
	if err := s.check(to, true); err != nil {
		return err
	}
	return errorOf(s.net.Connect(to.ip))
}

func (s *inetSocket) listen(backlog int) error { return errorOf(s.net.Listen(backlog)) }

func (s *inetSocket) accept() (socket, error) {
	accepted, errno := s.net.Accept()
	if errno != 0 {
		return nil, errno
	}
	return &inetSocket{s.child(), accepted}, nil
}

func (s *inetSocket) shutdown(read, write bool) error { return errorOf(s.net.Shutdown(read, write)) }

func (s *inetSocket) localAddress() sockaddr { return inetAddress(s.family, s.net.Local()) }

func (s *inetSocket) peerAddress() (sockaddr, error) {
	peer := inetAddress(s.family, s.net.Remote())
	if !s.net.Connected() {
		return peer, syscall.ENOTCONN
	}
	return peer, nil
}

func (s *inetSocket) send(_ *call, b []byte, to sockaddr, _ []file) (int, error) {
	if s.isStream() {
		return resultOf(s.net.Send(b))
	}
	var peer netip.AddrPort
	if to.given() {
		if err := s.check(to, true); err != nil {
			return 0, err
		}
		peer = to.ip
	}
	if errno := s.net.SendTo(b, peer); errno != 0 {
		return 0, errno
	}
	return len(b), nil
}

func (s *inetSocket) receive(_ *call, b []byte, peek bool) (message, error) {
	if s.isStream() {
		n, errno := s.net.Receive(b, peek)
		return message{size: n}, errorOf(errno)
	}
	d, errno := s.net.ReceiveFrom(b, peek)
	switch {
	case errno == syscall.EAGAIN && !s.nonblocking() && s.net.Poll().ReadClosed:
		return message{}, nil
	case errno != 0:
		return message{}, errno
	}
	return message{size: d.Size, from: inetAddress(s.family, d.From), to: inetAddress(s.family, netip.AddrPortFrom(d.To, 0))}, nil
}

// nonblockingTCP returns f's socket if it is of the kind that package net makes.
// Most of a run's calls read or write one, and need none of the code for waiting.
func nonblockingTCP(f file) *simnet.Socket {
	if s, ok := f.(*inetSocket); ok && s.isStream() && s.nonblocking() {
		return s.net
	}
	return nil
}

func resultOf(n int, errno syscall.Errno) (int, error) { return n, errorOf(errno) }

func (s *inetSocket) read(c *call, b []byte) (int, error) { return c.readSocket(s, b) }

func (s *inetSocket) write(c *call, b []byte) (int, error) { return s.send(c, b, sockaddr{}, nil) }

func (s *inetSocket) takeError() syscall.Errno { return s.net.TakeError() }

func (s *inetSocket) listening() bool { return s.net.Listening() }

func (s *inetSocket) ioctl(request uint32) (int, error) {
	switch {
	case request != ioctlBytesReadable && request != syscall.TIOCOUTQ:
		return 0, syscall.ENOTTY
	case s.listening():
		return 0, syscall.EINVAL
	case request == syscall.TIOCOUTQ:
		return s.net.Unacknowledged(), nil
	}
	return s.net.Unread(), nil
}

func (s *inetSocket) ready() events {
	r := s.net.Poll()
	return readable.when(r.Readable) | writable.when(r.Writable) | broken.when(r.Failed) |
		hungUp.when(r.HungUp) | peerClosed.when(r.ReadClosed)
}

func (s *inetSocket) waiters(direction events) *kernel.WaitList {
	if direction == readable {
		return &s.net.Readers
	}
	return &s.net.Writers
}

// lingerCheck is how often a close that lingers looks at what is left to send.
const lingerCheck = time.Millisecond

// release waits as SO_LINGER asks, which Linux does even for a non-blocking socket.
func (s *inetSocket) release(c *call) {
	s.net.Close()
	if s.linger.Onoff == 0 || c.ended {
		return
	}
	until := c.kernel.After(seconds(s.linger.Linger))
	for pause := lingerCheck; c.kernel.Now() < until && s.net.Unacknowledged() > 0; pause = min(2*pause, time.Second) {
		c.kernel.ParkUntil("a closed socket's data to be acknowledged", min(until, c.kernel.After(pause)))
	}
}
