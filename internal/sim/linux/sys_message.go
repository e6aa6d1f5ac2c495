//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// The calls in this file send and receive on sockets.

// attempt is blocking, unless the flags have MSG_DONTWAIT.
func (c *call) attempt(f file, direction events, flags int, try func() (int, error)) (int, error) {
	switch {
	case flags&(syscall.MSG_OOB|syscall.MSG_FASTOPEN) != 0:
		return 0, c.unserved("with MSG_OOB or MSG_FASTOPEN")
	case flags&syscall.MSG_DONTWAIT != 0:
		return try()
	}
	return c.blocking(f, direction, try)
}

// send sends all of b, if it may wait. The rights go with the first piece, and are dropped if
// no piece goes.
func (c *call) send(s socket, b []byte, to sockaddr, rights []file, flags int) (int, error) {
	sent, err := c.writeAll(s, b, flags, func(rest []byte) (int, error) {
		n, err := s.send(c, rest, to, rights)
		if err == nil {
			rights = nil
		}
		return n, err
	})
	c.dropAll(rights)
	return sent, err
}

// receive returns the call's result, and how much of b it has filled.
func (c *call) receive(s socket, b []byte, flags int) (m message, result, filled int, err error) {
	if flags&syscall.MSG_ERRQUEUE != 0 {
		return m, 0, 0, syscall.EAGAIN
	}
	peek, isStream := flags&syscall.MSG_PEEK != 0, s.base().isStream()
	whole := isStream && flags&syscall.MSG_WAITALL != 0
	_, err = c.attempt(s, readable, flags, func() (int, error) {
		for {
			if inet, ok := s.(*inetSocket); ok && filled > 0 && inet.net.Unread() == 0 && s.ready()&broken != 0 {
				return 0, nil // TCP leaves the error for the next call
			}
			start := filled
			if peek {
				start = 0
			}
			next, err := s.receive(c, b[start:], peek)
			if err != nil {
				return 0, err
			}
			if next.size > 0 || filled == 0 { // the end of a stream names no sender
				m, filled = next, min(start+next.size, len(b))
			}
			switch {
			case !whole || filled == len(b) || next.size == 0 || next.rights != nil:
				return 0, nil
			case peek && s.ready()&peerClosed == 0:
				return 0, syscall.EAGAIN
			case peek:
				return 0, nil
			}
		}
	})
	if filled > 0 {
		err = nil
	}
	result = filled
	if isStream {
		m.size = filled
	} else if flags&syscall.MSG_TRUNC != 0 {
		result = m.size
	}
	return m, result, filled, err
}

func sysSendto(c *call, s socket) (int, error) {
	var to sockaddr
	if c.args[4] != 0 && c.int(5) != 0 {
		var err error
		if to, err = c.sockaddr(4); err != nil {
			return 0, err
		}
	}
	return c.send(s, c.bytes(1), to, nil, c.int(3))
}

func sysRecvfrom(c *call, s socket) (int, error) {
	m, n, _, err := c.receive(s, c.output(1), c.int(3))
	c.dropAll(m.rights)
	if err == nil && c.args[4] != 0 {
		err = c.returnSockaddr(m.from, 4)
	}
	return n, err
}

// msghdr describes a message to sendmsg and recvmsg.
type msghdr struct {
	Name       address
	Namelen    uint32
	Iov        address
	Iovlen     uint64
	Control    address
	Controllen uint64
	Flags      int32
}

func (c *call) vectorsOf(h *msghdr) ([]iovec, error) {
	if h.Iovlen > maxVectors {
		return nil, syscall.EMSGSIZE
	}
	return arrayAt[iovec](c, &h.Iov, int(h.Iovlen)), nil
}

func (c *call) sendMessage(s socket, h *msghdr, flags int) (int, error) {
	vectors, err := c.vectorsOf(h)
	if err != nil {
		return 0, err
	}
	var to sockaddr
	if h.Name != 0 && h.Namelen != 0 {
		if to, err = decodeSockaddr(arrayAt[byte](c, &h.Name, min(max(int(int32(h.Namelen)), 0), maxSockaddr))); err != nil {
			return 0, err
		}
	}
	b := c.gather(vectors)
	rights, err := c.rightsIn(s, arrayAt[byte](c, &h.Control, int(h.Controllen)))
	if err != nil {
		return 0, err
	}
	return c.send(s, b, to, rights, flags)
}

func (c *call) receiveMessage(s socket, h *msghdr, flags int) (int, error) {
	vectors, err := c.vectorsOf(h)
	if err != nil {
		return 0, err
	}
	b := c.bufferFor(vectors)
	m, n, filled, err := c.receive(s, b, flags)
	if err != nil {
		return 0, err
	}
	c.scatter(vectors, b[:filled])
	h.Flags = int32(flags & syscall.MSG_CMSG_CLOEXEC)
	if m.size > filled {
		h.Flags |= syscall.MSG_TRUNC
	}
	c.putControl(s, m, h, flags)
	if h.Name != 0 {
		err = putSockaddr(m.from, &h.Namelen, func(n int) []byte { return arrayAt[byte](c, &h.Name, n) })
	}
	return n, err
}

func sysSendmsg(c *call, s socket) (int, error) {
	return c.sendMessage(s, required[msghdr](c, 1), c.int(2))
}

func sysRecvmsg(c *call, s socket) (int, error) {
	return c.receiveMessage(s, required[msghdr](c, 1), c.int(2))
}

// mmsghdr is an element of the array that sendmmsg and recvmmsg take.
type mmsghdr struct {
	header msghdr
	size   uint32
}

// eachMessage returns how many were transferred, or the error if none was.
func (c *call) eachMessage(transfer func(h *msghdr) (n int, more bool, err error)) (int, error) {
	headers := array[mmsghdr](c, 1, int(min(uint32(c.args[2]), maxVectors)))
	for i := range headers {
		n, more, err := transfer(&headers[i].header)
		if err != nil && i == 0 {
			return 0, err
		} else if err != nil {
			return i, nil
		}
		headers[i].size = uint32(n)
		if !more {
			return i + 1, nil
		}
	}
	return len(headers), nil
}

func sysSendmmsg(c *call, s socket) (int, error) {
	return c.eachMessage(func(h *msghdr) (int, bool, error) {
		n, err := c.sendMessage(s, h, c.int(3))
		return n, !s.base().isStream() || s.ready()&writable != 0, err
	})
}

// sysRecvmmsg looks at its timeout only after each message, as Linux does.
func sysRecvmmsg(c *call, s socket) (int, error) {
	flags, timeout, start := c.int(3), optional[syscall.Timespec](c, 4), c.clock.Monotonic()
	return c.eachMessage(func(h *msghdr) (int, bool, error) {
		n, err := c.receiveMessage(s, h, flags)
		if flags&unix.MSG_WAITFORONE != 0 {
			flags |= syscall.MSG_DONTWAIT
		}
		expired := timeout != nil && int64(c.clock.Monotonic()-start) >= timeout.Nano()
		return n, !expired && s.ready()&broken == 0, err
	})
}
