//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// unixOverhead is about what Linux charges a send buffer for each message.
	unixOverhead = 768
	// maxUnixDatagrams is net.unix.max_dgram_qlen, which bounds the queue of a
	// socket for senders other than its peer.
	maxUnixDatagrams = 10
	// Messages arrive at once, so their senders pay for them, a batch at a time.
	// Otherwise two goroutines that keep each other busy would hold the clock still.
	unixSendCost, unixSendBatch = 2 * time.Microsecond, 64
)

// unixMessage is a datagram, or what is unread of one write to a stream.
type unixMessage struct {
	data   []byte
	cost   int
	sender *unixSocket
	writer syscall.Ucred
	rights []file
}

func (s *unixSocket) sendBuffer() int { return int(s.option(syscall.SOL_SOCKET, syscall.SO_SNDBUF)) }

// hears reports whether a datagram socket takes messages from sender.
func (s *unixSocket) hears(sender *unixSocket) bool { return s.peer == nil || s.peer == sender }

func (s *unixSocket) full() bool {
	return s.isListener && len(s.pending) > s.backlog || s.isDatagram() && len(s.queue) > maxUnixDatagrams
}

func (s *unixSocket) send(c *call, b []byte, to sockaddr, rights []file) (int, error) {
	switch {
	case s.isDatagram():
		return s.sendDatagram(c, b, to, rights)
	case !s.isStream() && s.errno != 0:
		return 0, s.takeError()
	case s.isStream() && to.given() && s.peer != nil:
		return 0, syscall.EISCONN
	case s.isStream() && to.given():
		return 0, syscall.EOPNOTSUPP
	case s.peer == nil:
		return 0, syscall.ENOTCONN
	case !s.isStream():
		return s.sendDatagram(c, b, sockaddr{}, rights)
	case s.writeClosed, len(b) > 0 && s.peer.readClosed:
		return 0, syscall.EPIPE
	case len(b) == 0:
		c.dropAll(rights)
		return 0, nil
	case s.owed >= s.sendBuffer():
		return 0, syscall.EAGAIN
	}
	b = b[:min(len(b), max(s.sendBuffer()-s.owed, pageSize))]
	s.peer.enqueue(c, s, b, rights)
	return len(b), nil
}

func (s *unixSocket) sendDatagram(c *call, b []byte, to sockaddr, rights []file) (int, error) {
	switch {
	case len(b) > s.sendBuffer()-32:
		return 0, syscall.EMSGSIZE
	case s.errno != 0:
		return 0, s.takeError()
	case s.writeClosed:
		return 0, syscall.EPIPE
	case s.owed >= s.sendBuffer():
		return 0, syscall.EAGAIN
	case !to.given() && s.peer == nil:
		return 0, syscall.ENOTCONN
	}
	other := s.peer
	if to.given() {
		var err error
		if other, err = s.find(c, to); err != nil {
			return 0, err
		}
	}
	switch {
	case other.released && s.isDatagram():
		s.setPeer(c, nil)
		return 0, syscall.ECONNREFUSED
	case !other.hears(s):
		return 0, syscall.EPERM
	case other.readClosed:
		return 0, syscall.EPIPE
	case other != s && other.peer != s && other.full():
		return 0, other.turnAway(s)
	}
	other.enqueue(c, s, b, rights)
	return len(b), nil
}

// enqueue may take time, so it is the last thing that a send does.
func (s *unixSocket) enqueue(c *call, sender *unixSocket, b []byte, rights []file) {
	m := unixMessage{append([]byte(nil), b...), len(b) + unixOverhead, sender, c.credentials(), rights}
	s.queue, s.unread = append(s.queue, m), s.unread+len(b)
	sender.owed += m.cost
	s.space.queued += int64(m.cost)
	s.readers.WakeAll()
	c.kernel.HoldInNetwork(int64(m.cost))
	s.space.sent++
	if s.space.sent%unixSendBatch == 0 {
		c.kernel.Sleep("a processor", unixSendBatch*unixSendCost)
	}
}

func (s *unixSocket) dequeue(c *call) unixMessage {
	m := s.queue[0]
	s.queue[0], s.queue, s.unread = unixMessage{}, s.queue[1:], s.unread-len(m.data)
	m.sender.owed -= m.cost
	s.space.queued -= int64(m.cost)
	c.kernel.HoldInNetwork(-int64(m.cost))
	m.sender.writers.WakeAll()
	s.recall()
	return m
}

func (s *unixSocket) discardQueue(c *call) {
	for len(s.queue) > 0 {
		c.dropAll(s.dequeue(c).rights)
	}
}

func (s *unixSocket) receive(c *call, b []byte, peek bool) (message, error) {
	switch empty := len(s.queue) == 0; {
	case s.peer == nil && s.isStream():
		return message{}, syscall.EINVAL
	case s.peer == nil && !s.isDatagram():
		return message{}, syscall.ENOTCONN
	case s.errno != 0 && (empty || !s.isStream()):
		return message{}, s.takeError()
	case empty && s.readClosed && (!s.isDatagram() || !s.nonblocking()):
		return message{}, nil
	case empty:
		return message{}, syscall.EAGAIN
	}
	first := s.queue[0]
	m := message{size: len(first.data), rights: first.rights, writer: first.writer}
	if first.sender.path != "" {
		m.from = unixAddress(first.sender.path)
	}
	if s.isStream() {
		m.size, m.rights = s.receiveStream(c, b, peek)
	} else {
		copy(b, first.data)
		if !peek {
			s.dequeue(c)
		}
	}
	if peek {
		for _, f := range m.rights {
			hold(f)
		}
	}
	return m, nil
}

// receiveStream stops after a write that passed descriptors.
func (s *unixSocket) receiveStream(c *call, b []byte, peek bool) (n int, rights []file) {
	for i := 0; i < len(s.queue) && n < len(b) && rights == nil; {
		m := &s.queue[i]
		copied := copy(b[n:], m.data)
		n, rights = n+copied, m.rights
		if peek {
			i++
			continue
		}
		m.data, m.rights, s.unread = m.data[copied:], nil, s.unread-copied
		if len(m.data) == 0 {
			s.dequeue(c)
		}
	}
	return n, rights
}

func (s *unixSocket) read(c *call, b []byte) (int, error) { return c.readSocket(s, b) }

func (s *unixSocket) write(c *call, b []byte) (int, error) { return s.send(c, b, sockaddr{}, nil) }

func (s *unixSocket) ioctl(request uint32) (int, error) {
	switch {
	case request == syscall.TIOCOUTQ:
		return s.owed, nil
	case request != ioctlBytesReadable:
		return 0, syscall.ENOTTY
	case s.isListener:
		return 0, syscall.EINVAL
	case s.isDatagram() && len(s.queue) > 0:
		return len(s.queue[0].data), nil
	}
	return s.unread, nil
}

func (s *unixSocket) ready() events {
	unconnected := !s.isDatagram() && !s.isListener && s.peer == nil
	room := !s.isListener && s.awaited == nil && (s.owed < s.sendBuffer() || s.writeClosed)
	if peer := s.peer; s.isDatagram() && peer != nil && peer.peer != s && peer.full() {
		room, _ = false, peer.turnAway(s)
	}
	return readable.when(len(s.queue)+len(s.pending) > 0 || s.readClosed) | writable.when(room) | broken.when(s.errno != 0) |
		peerClosed.when(s.readClosed) | hungUp.when(s.readClosed && s.writeClosed || unconnected)
}

func (s *unixSocket) waiters(direction events) *kernel.WaitList {
	if direction == readable {
		return &s.readers
	}
	return &s.writers
}
