package simnet

import "syscall"

// MaxBacklog is net.core.somaxconn, which package net asks for.
const MaxBacklog = 4096

type listener struct {
	backlog  int
	queue    []*stream // established, and waiting for Accept
	halfOpen int       // answered, and waiting for the handshake's last packet
}

// full reports whether a SYN is ignored. Linux takes one more than the backlog.
func (l *listener) full() bool { return len(l.queue)+l.halfOpen > l.backlog }

// Listen starts taking connections, or changes the backlog.
func (s *Socket) Listen(backlog int) syscall.Errno {
	switch {
	case s.protocol != TCP:
		return syscall.EOPNOTSUPP
	case s.stream != nil:
		return syscall.EINVAL
	case s.listener != nil:
	case !s.ensurePort() || s.conflicts():
		return syscall.EADDRINUSE
	default:
		s.listener, s.errno, s.readClosed, s.writeClosed = new(listener), 0, false, false
	}
	s.listener.backlog = int(min(uint(backlog), MaxBacklog))
	return 0
}

// Listening reports whether the socket takes connections.
func (s *Socket) Listening() bool { return s.listener != nil }

// Accept returns the connection that has waited longest.
func (s *Socket) Accept() (*Socket, syscall.Errno) {
	l := s.listener
	switch {
	case s.protocol != TCP:
		return nil, syscall.EOPNOTSUPP
	case l == nil:
		return nil, syscall.EINVAL
	case len(l.queue) == 0:
		return nil, syscall.EAGAIN
	}
	c := l.queue[0]
	l.queue[0], l.queue = nil, l.queue[1:]
	return c.Socket, 0
}

func (s *Socket) stopListening() {
	for _, c := range s.listener.queue {
		c.ResetOnClose = true
		c.Close()
	}
	s.listener = nil
	s.forgetPeer()
	s.wakeAll()
}
