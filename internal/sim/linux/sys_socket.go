//go:build linux && (amd64 || arm64)

package linux

import (
	"errors"
	"syscall"

	"github.com/dst/dst/internal/sim/simnet"
)

// The calls in this file make sockets, name them and connect them.

// newSocket takes the first three arguments of socket or socketpair.
func (c *call) newSocket() (socket, error) {
	base := socketBase{family: c.int(0), style: c.int(1) &^ newFileFlags, protocol: c.int(2)}
	base.flags = syscall.O_RDWR
	if base.style < 0 || base.style > syscall.SOCK_PACKET {
		return nil, syscall.EINVAL
	}
	switch base.family {
	case syscall.AF_INET, syscall.AF_INET6:
		return c.newInetSocket(base)
	case syscall.AF_UNIX:
		return c.newUnixSocket(base)
	case syscall.AF_NETLINK:
		return newNetlinkSocket(base)
	case syscall.AF_PACKET:
		return nil, syscall.EPERM
	}
	return nil, syscall.EAFNOSUPPORT
}

func sysSocket(c *call) (int, error) {
	s, err := c.newSocket()
	if err != nil {
		return 0, err
	}
	return c.installNew(s, syscall.O_RDWR, c.int(1)&newFileFlags)
}

func sysSocketpair(c *call) (int, error) {
	fds := required[[2]int32](c, 3)
	s, err := c.newSocket()
	if err != nil {
		return 0, err
	}
	one, ok := s.(*unixSocket)
	if !ok {
		return 0, syscall.EOPNOTSUPP
	}
	one.peer = &unixSocket{socketBase: one.socketBase, space: one.space, peer: one, maker: one.maker}
	return 0, c.installPair(one, one.peer, c.int(1)&newFileFlags, fds)
}

func sysBind(c *call, s socket) (int, error) {
	at, err := c.sockaddr(1)
	if err != nil {
		return 0, err
	}
	return 0, s.bind(c, at)
}

func sysListen(c *call, s socket) (int, error) {
	return 0, s.listen(int(min(uint32(c.int(1)), simnet.MaxBacklog)))
}

func sysConnect(c *call, s socket) (int, error) {
	to, err := c.sockaddr(1)
	if err != nil {
		return 0, err
	}
	var pending error // what to say if the call cannot wait any longer
	_, err = c.blocking(s, writable, func() (int, error) {
		err := s.connect(c, to)
		if !errors.Is(err, syscall.EINPROGRESS) && !errors.Is(err, syscall.EALREADY) {
			pending = nil
			return 0, err
		}
		if pending == nil {
			pending = err
		}
		return 0, syscall.EAGAIN
	})
	if pending != nil && wouldBlock(err) {
		return 0, pending
	}
	return 0, err
}

func sysAccept4(c *call, listener socket) (int, error) {
	flags := c.int(3)
	if flags&^newFileFlags != 0 {
		return 0, syscall.EINVAL
	}
	var s socket
	_, err := c.blocking(listener, readable, func() (_ int, err error) {
		s, err = listener.accept()
		return 0, err
	})
	if err != nil {
		return 0, err
	}
	fd, err := c.installNew(s, syscall.O_RDWR, flags)
	if err != nil || c.args[1] == 0 {
		return fd, err
	}
	peer, _ := s.peerAddress() // Accept names the peer even of a connection that has been reset.
	if err := c.returnSockaddr(peer, 1); err != nil {
		c.closeDescriptor(fd)
		return 0, err
	}
	return fd, nil
}

func sysShutdown(c *call, s socket) (int, error) {
	how := c.int(1)
	if how < syscall.SHUT_RD || how > syscall.SHUT_RDWR {
		return 0, syscall.EINVAL
	}
	return 0, s.shutdown(how != syscall.SHUT_WR, how != syscall.SHUT_RD)
}

func sysGetsockname(c *call, s socket) (int, error) { return 0, c.returnSockaddr(s.localAddress(), 1) }

func sysGetpeername(c *call, s socket) (int, error) {
	peer, err := s.peerAddress()
	if err != nil {
		return 0, err
	}
	return 0, c.returnSockaddr(peer, 1)
}
