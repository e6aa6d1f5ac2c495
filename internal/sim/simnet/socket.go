package simnet

import (
	"net"
	"net/netip"
	"syscall"
)

const (
	maxDatagram  = 65507 // what fits in an IPv4 packet
	socketBuffer = 256 << 10
	// datagramOverhead makes even empty datagrams fill a buffer.
	datagramOverhead = 256
)

// socket sends and receives datagrams. One that was dialled has a remote
// address, and hears only that.
type socket struct {
	handle
	queue  packetQueue
	queued int // the cost of what is in queue
}

func (p *packet) cost() int { return len(p.data) + datagramOverhead }

func (p *process) dialSocket(network string, to netip.AddrPort) (net.Conn, error) {
	s := &socket{handle: p.newHandle(network)}
	ip := p.sourceFor(to.Addr())
	port, err := p.udp.bind(netip.AddrPortFrom(ip, 0), s)
	if err != nil {
		return nil, errNoPort
	}
	s.proto, s.local, s.remote = udp, netip.AddrPortFrom(ip, port), to
	return s, nil
}

func (s *socket) Read(b []byte) (int, error) {
	n, _, err := s.ReadFrom(b)
	return n, err
}

// ReadFrom discards what does not fit in b.
func (s *socket) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		if err := s.check(&s.readers); err != nil {
			return 0, nil, s.opError("read", err)
		}
		if s.queue.head != nil {
			break
		}
		s.wait(&s.readers, "a datagram")
	}
	p := s.queue.pop()
	s.queued -= p.cost()
	n, from := copy(b, p.data), p.link.sourceAddr(p.from)
	p.free()
	return n, from, nil
}

func (s *socket) Write(b []byte) (int, error) {
	err := errNoDestination
	if s.remote.IsValid() {
		err = s.send(b, s.remote)
	}
	if err != nil {
		return 0, s.opError("write", err)
	}
	return len(b), nil
}

// WriteTo never waits.
func (s *socket) WriteTo(b []byte, addr net.Addr) (int, error) {
	var err error
	switch to, _ := addr.(*net.UDPAddr); {
	case to == nil:
		err = syscall.EINVAL
	case s.remote.IsValid():
		err = net.ErrWriteToConnected
	default:
		err = s.send(b, to.AddrPort())
	}
	if err != nil {
		return 0, s.opErrorAt("write", addr, err)
	}
	return len(b), nil
}

func (s *socket) send(b []byte, to netip.AddrPort) error {
	switch err := s.check(&s.writers); {
	case err != nil:
		return err
	case len(b) > maxDatagram:
		return errTooLong
	case to.Port() == 0:
		return errBadDestination
	}
	i, ip := s.process.Interface, canonical(to.Addr())
	if ip.IsUnspecified() {
		ip = loopback
	}
	l := i.route(ip)
	if l == nil {
		return nil // nothing tells a real sender either
	}
	from := s.local
	if from.Addr() == loopback && !l.isLoopback() {
		return errBadDestination
	}
	if ip == loopback && i.udp.find(netip.AddrPortFrom(loopback, from.Port())) == s {
		from = netip.AddrPortFrom(loopback, from.Port())
	}
	l.sendDatagram(from, netip.AddrPortFrom(ip, to.Port()), b)
	s.kernel.Moment(i.host, momentSend, "")
	return nil
}

func (s *socket) Close() error { return s.closeWith(s.close) }

func (s *socket) close() {
	s.closed = true
	s.process.udp.unbind(s.local.Port(), s)
	for s.queue.head != nil {
		s.queue.pop().free()
	}
	s.wakeAll()
}

// addrCache spares ReadFrom an allocation for each datagram of a link.
type addrCache [7]*net.UDPAddr

// sourceAddr never changes an address that it has handed out, and notices if
// the caller has.
func (l *link) sourceAddr(from netip.AddrPort) *net.UDPAddr {
	if l.sources == nil {
		l.sources = new(addrCache)
	}
	cached := &l.sources[int(from.Port())%len(l.sources)]
	if *cached == nil || (*cached).AddrPort() != from {
		*cached = net.UDPAddrFromAddrPort(from)
	}
	return *cached
}
