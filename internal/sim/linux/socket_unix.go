//go:build linux && (amd64 || arm64)

package linux

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
)

// This file names, connects and closes Unix sockets. socket_unix_data.go moves their data.

// unixSpace is the state that all the Unix sockets of one boot share. It is lost when the boot
// ends. The files that the sockets made stay on the disk, as they do on Linux, and connecting
// to such a file is then refused.
type unixSpace struct {
	bound     map[unixName]*unixSocket
	autobound int   // counts the names that were made up for sockets that bound to none
	sent      int   // counts the messages that were sent
	queued    int64 // the bytes of real memory that all the queues hold
}

// unixName is the key by which a bound socket is found. A socket that is bound to a path is
// found by the inode of its file, so it can still be reached after the file is renamed.
// An abstract name begins with a NUL and has no file. Sockets of different styles, such as
// stream and datagram, may have the same abstract name, so the style is part of that key.
type unixName struct {
	inode    int64
	abstract string
	style    int
}

// unixSocket is a stream, datagram or sequenced-packet socket. What it sends
// arrives at once, and no fault touches it.
type unixSocket struct {
	socketBase
	space *unixSpace
	path  string // the address that it is bound to, or ""
	name  unixName
	// peer is the socket that this one is connected to. It stays set after that socket closes.
	peer *unixSocket
	// maker is the process that made it or, for an accepted socket, its listener.
	maker syscall.Ucred

	isListener bool
	backlog    int
	pending    []*unixSocket // connections that wait for accept

	queue  []unixMessage // what has been sent to this socket, and not yet read
	unread int           // bytes in queue
	// owed is how much of this socket's send buffer is in use. Linux charges each message to
	// its sender until the receiver has read it.
	owed int

	// A socket cannot send a datagram or connect to another whose queue is full. The sender
	// then notes the receiver in awaited, and the receiver lists the sender in turnedAway, so
	// that it can wake the sender once it has room.
	awaited    *unixSocket
	turnedAway []*unixSocket

	readClosed, writeClosed, released bool
	errno                             syscall.Errno // an error for the next call to report
	readers, writers                  kernel.WaitList
}

func (c *call) newUnixSocket(base socketBase) (socket, error) {
	if base.protocol != 0 && base.protocol != syscall.AF_UNIX {
		return nil, syscall.EPROTONOSUPPORT
	}
	base.protocol = 0
	switch base.style {
	case syscall.SOCK_RAW:
		base.style = syscall.SOCK_DGRAM
	case syscall.SOCK_STREAM, syscall.SOCK_DGRAM, syscall.SOCK_SEQPACKET:
	default:
		return nil, syscall.ESOCKTNOSUPPORT
	}
	space, k := &c.unixSockets, c.kernel
	if space.bound == nil {
		space.bound = map[unixName]*unixSocket{}
		c.boot.Proc.OnKill(func() { k.HoldInNetwork(-space.queued) })
	}
	return &unixSocket{socketBase: base, space: space, maker: c.credentials()}, nil
}

func (s *unixSocket) kind() string {
	switch {
	case s.path != "":
		return fmt.Sprintf("Unix socket on %q", s.path)
	case s.peer != nil && s.peer.path != "":
		return fmt.Sprintf("Unix socket to %q", s.peer.path)
	}
	return "Unix socket"
}

func (s *unixSocket) isDatagram() bool { return s.style == syscall.SOCK_DGRAM }

func validUnixAddress(a sockaddr) bool {
	return a.family == syscall.AF_UNIX && a.size <= syscall.SizeofSockaddrUnix
}

func (s *unixSocket) bind(c *call, at sockaddr) error {
	switch {
	case !validUnixAddress(at):
		return syscall.EINVAL
	case at.path == "" && s.path != "":
		return nil
	case s.path != "":
		return syscall.EINVAL
	}
	name := unixName{abstract: at.path, style: s.style}
	switch {
	case at.path == "": // Linux makes up an abstract name of five hexadecimal digits.
		for name.abstract == "" || s.space.bound[name] != nil {
			s.space.autobound++
			name.abstract = fmt.Sprintf("\x00%05x", s.space.autobound)
		}
		at.path = name.abstract
	case at.path[0] != 0:
		st, err := c.files().Mknod(simdisk.Path{Name: at.path}, fs.ModeSocket|fs.ModePerm)
		if errors.Is(err, syscall.EEXIST) {
			return syscall.EADDRINUSE
		} else if err != nil {
			return err
		}
		name = unixName{inode: st.Inode}
	case s.space.bound[name] != nil:
		return syscall.EADDRINUSE
	}
	s.path, s.name, s.space.bound[name] = at.path, name, s
	return nil
}

// find returns the socket that is bound to an address.
func (s *unixSocket) find(c *call, at sockaddr) (*unixSocket, error) {
	if !validUnixAddress(at) || at.path == "" {
		return nil, syscall.EINVAL
	}
	name := unixName{abstract: at.path, style: s.style}
	if at.path[0] != 0 {
		st, err := c.files().Stat(simdisk.Path{Name: at.path})
		if err != nil {
			return nil, err
		}
		if !c.config.User.May(simdisk.Write, st.Mode, st.UID, st.GID) {
			return nil, syscall.EACCES
		}
		name = unixName{inode: st.Inode}
	}
	switch other := s.space.bound[name]; {
	case other == nil:
		return nil, syscall.ECONNREFUSED
	case other.style != s.style:
		return nil, syscall.EPROTOTYPE
	default:
		return other, nil
	}
}

func (s *unixSocket) connect(c *call, to sockaddr) error {
	if s.isDatagram() && to.family == syscall.AF_UNSPEC {
		s.setPeer(c, nil)
		return nil
	}
	other, err := s.find(c, to)
	switch {
	case err != nil:
		return err
	case s.isDatagram() && !other.hears(s):
		return syscall.EPERM
	case s.isDatagram():
		s.setPeer(c, other)
		return nil
	case !other.isListener || other.readClosed:
		return syscall.ECONNREFUSED
	case other.full():
		return other.turnAway(s)
	case s.peer != nil:
		return syscall.EISCONN
	case s.isListener:
		return syscall.EINVAL
	}
	// The connection is complete at once. Its other end waits in the listener for accept.
	s.peer = &unixSocket{socketBase: other.child(), space: s.space, path: other.path, peer: s, maker: other.maker}
	other.pending = append(other.pending, s.peer)
	other.readers.WakeAll()
	return nil
}

// setPeer connects a datagram socket to another peer, or to none. As on Linux, the messages
// that it has not read are discarded, and the old peer is told so if it was connected to s.
func (s *unixSocket) setPeer(c *call, peer *unixSocket) {
	old := s.peer
	s.peer = peer
	if old == nil || old == peer || len(s.queue) == 0 {
		return
	}
	s.discardQueue(c)
	if !old.released && old.peer == s {
		old.errno = syscall.ECONNRESET
		old.wakeAll()
	}
}

func (s *unixSocket) listen(backlog int) error {
	switch {
	case s.isDatagram():
		return syscall.EOPNOTSUPP
	case s.path == "" || s.peer != nil:
		return syscall.EINVAL
	}
	s.isListener, s.backlog = true, backlog
	s.recall()
	return nil
}

func (s *unixSocket) accept() (socket, error) {
	switch {
	case s.isDatagram():
		return nil, syscall.EOPNOTSUPP
	case !s.isListener, len(s.pending) == 0 && s.readClosed && !s.nonblocking():
		return nil, syscall.EINVAL
	case len(s.pending) == 0:
		return nil, syscall.EAGAIN
	}
	accepted := s.pending[0]
	s.pending[0], s.pending = nil, s.pending[1:]
	s.recall()
	return accepted, nil
}

func (s *unixSocket) shutdown(read, write bool) error {
	s.readClosed, s.writeClosed = s.readClosed || read, s.writeClosed || write
	s.wakeAll()
	if s.peer != nil && !s.isDatagram() {
		peer := s.peer
		peer.readClosed, peer.writeClosed = peer.readClosed || write, peer.writeClosed || read
		peer.wakeAll()
	}
	return nil
}

// release closes the socket. A peer gets ECONNRESET if its data was left unread, or if its
// connection was never accepted.
func (s *unixSocket) release(c *call) {
	s.released = true
	if s.space.bound[s.name] == s {
		delete(s.space.bound, s.name)
	}
	if s.peer != nil && !s.isDatagram() && len(s.queue) > 0 {
		s.peer.errno = syscall.ECONNRESET
	}
	for _, unaccepted := range s.pending {
		unaccepted.peer.errno = syscall.ECONNRESET
		unaccepted.release(c)
	}
	s.pending = nil
	s.discardQueue(c)
	_ = s.shutdown(true, true) // Shutting a Unix socket down cannot fail.
}

// turnAway refuses a sender because the queue of s is full, and remembers it for recall.
func (s *unixSocket) turnAway(sender *unixSocket) error {
	sender.awaited = s
	if !slices.Contains(s.turnedAway, sender) {
		s.turnedAway = append(s.turnedAway, sender)
	}
	return syscall.EAGAIN
}

// recall wakes the senders that s has turned away, so that they try again.
func (s *unixSocket) recall() {
	for _, sender := range s.turnedAway {
		sender.awaited = nil
		sender.writers.WakeAll()
	}
	s.turnedAway = nil
}

func (s *unixSocket) wakeAll() {
	s.recall()
	s.readers.WakeAll()
	s.writers.WakeAll()
}

func (s *unixSocket) localAddress() sockaddr { return unixAddress(s.path) }

func (s *unixSocket) peerAddress() (sockaddr, error) {
	if s.peer == nil {
		return sockaddr{}, syscall.ENOTCONN
	}
	return unixAddress(s.peer.path), nil
}

func (s *unixSocket) listening() bool { return s.isListener }

func (s *unixSocket) takeError() syscall.Errno {
	errno := s.errno
	s.errno = 0
	return errno
}
