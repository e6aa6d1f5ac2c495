//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"time"
)

// socket is a file of any address family. No method waits: one that would have
// to returns EAGAIN, and connect may return EINPROGRESS.
type socket interface {
	file
	base() *socketBase

	bind(c *call, at sockaddr) error
	connect(c *call, to sockaddr) error
	listen(backlog int) error
	accept() (socket, error)
	shutdown(read, write bool) error
	localAddress() sockaddr
	peerAddress() (sockaddr, error)

	// send takes over the references to rights if it succeeds.
	send(c *call, b []byte, to sockaddr, rights []file) (int, error)
	receive(c *call, b []byte, peek bool) (message, error)

	// takeError and listening are SO_ERROR and SO_ACCEPTCONN.
	takeError() syscall.Errno
	listening() bool
}

// message describes what one receive has taken.
type message struct {
	size   int // of a whole datagram, which may be more than was copied
	from   sockaddr
	to     sockaddr      // the address that a UDP datagram was sent to
	rights []file        // the receiver holds a reference to each
	writer syscall.Ucred // the process that sent it over a Unix socket
}

// socketBase is what sockets of all families have. Its methods are the defaults
// for a socket that takes no connections.
type socketBase struct {
	description
	family, style, protocol int // the arguments of socket(2), style being its type

	options []optionValue
	linger  syscall.Linger
}

func (s *socketBase) base() *socketBase { return s }

func (*socketBase) listen(int) error { return syscall.EOPNOTSUPP }

func (*socketBase) accept() (socket, error) { return nil, syscall.EOPNOTSUPP }

func (*socketBase) shutdown(bool, bool) error { return syscall.EOPNOTSUPP }

func (*socketBase) takeError() syscall.Errno { return 0 }

func (*socketBase) listening() bool { return false }

func (*socketBase) stat() syscall.Stat_t { return statOfKind(syscall.S_IFSOCK | 0o777) }

func (s *socketBase) isStream() bool { return s.style == syscall.SOCK_STREAM }

// child is the base of a connection that the listener s accepts.
func (s *socketBase) child() socketBase {
	return socketBase{
		description: description{readTimeout: s.readTimeout, writeTimeout: s.writeTimeout},
		family:      s.family, style: s.style, protocol: s.protocol,
		options: append([]optionValue(nil), s.options...), linger: s.linger,
	}
}

// readSocket is read(2), which closes any descriptors that come with the data.
func (c *call) readSocket(s socket, b []byte) (int, error) {
	if len(b) == 0 {
		return 0, nil
	}
	m, err := s.receive(c, b, false)
	c.dropAll(m.rights)
	return min(m.size, len(b)), err
}

func (c *call) dropAll(files []file) {
	for _, f := range files {
		c.drop(f)
	}
}

func errorOf(errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
