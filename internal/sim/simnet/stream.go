package simnet

import (
	"bytes"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	maxSegment = 64 << 10
	momentSend = "net/send"
)

type streamState uint8

const (
	stateUnborn     streamState = iota // the server's end, until the dial reaches it
	stateConnecting                    // the client's end, until it is answered
	stateOpen
	stateBroken // refused, reset, timed out or forgotten
)

// stream is one end of a connection.
type stream struct {
	handle
	peer    *stream
	link    *link // toward peer
	faults  *streamFaults
	slot    int // position in link.streams plus one, or zero
	state   streamState
	dialled bool
	// errno is why the stream broke. As on Linux, only one call reports it;
	// after that reads give EOF and writes EPIPE.
	errno syscall.Errno

	received bytes.Buffer
	finished bool // the peer's last byte is in received
	owed     int  // bytes read that the peer has yet to hear of

	room        int  // bytes that may be written before the peer reads
	writing     bool // a Write is waiting for room, and others must not cut in
	writeClosed bool

	outbox    packetQueue // in flight, in order
	delivery  kernel.Timer
	stalledAt time.Duration // when the outbox met a blocked link
	lost      bool          // the outbox met a link that was down

	keepAlive kernel.Timer
	giveUpAt  time.Duration // Never while the peer can be reached
}

func (s *stream) Read(b []byte) (int, error) {
	if len(b) == 0 && !s.unusable() {
		return 0, nil
	}
	for {
		switch err := s.check(&s.readers); {
		case err != nil:
			return 0, s.opError("read", err)
		case s.received.Len() > 0:
			return s.consume(b), nil
		case s.errno != 0 && !s.finished:
			return 0, s.opError("read", s.takeError("read"))
		case s.finished || s.state == stateBroken:
			return 0, io.EOF
		}
		s.wait(&s.readers, "data on a connection")
	}
}

func (s *stream) consume(b []byte) int {
	n := min(len(b), s.received.Len())
	if n > 1 && s.faults.shortRead.Fire() {
		n = shorten(s.faults.shortRead, n)
	}
	copy(b, s.received.Next(n))
	s.owed += n
	s.acknowledge()
	return n
}

// acknowledge gives the peer room for what has been read. That takes no time
// and no packet, but it does need a link that works, unless this is the last
// chance: a peer left without room would never write, and so never be reset.
func (s *stream) acknowledge() {
	if s.owed > 0 && (s.closed || !s.link.blocked()) {
		s.peer.room += s.owed
		s.owed = 0
		s.peer.writers.WakeAll()
	}
}

func (s *stream) takeError(call string) error {
	errno := s.errno
	if s.errno = 0; errno == 0 {
		errno = syscall.EPIPE
	}
	return os.NewSyscallError(call, errno)
}

// Write waits only for room. Concurrent writes are not interleaved.
func (s *stream) Write(b []byte) (int, error) {
	for s.writing && s.check(&s.writers) == nil {
		s.wait(&s.writers, "another write on a connection")
	}
	for sent := 0; ; {
		switch err := s.check(&s.writers); {
		case err != nil:
			return sent, s.opError("write", err)
		case s.writeClosed || s.state == stateBroken:
			return sent, s.opError("write", s.takeError("write"))
		case len(b) == 0:
			return 0, nil
		case s.room == 0:
			s.waitForRoom()
		default:
			if sent += s.sendData(b[sent:]); sent == len(b) {
				return sent, nil
			}
		}
	}
}

func (s *stream) waitForRoom() {
	s.writing = true
	defer func() {
		// Those woken run after this Write has ended, or is waiting again.
		s.writing = false
		s.writers.WakeAll()
	}()
	s.wait(&s.writers, "room in a connection's buffer")
}

// sendData sends one segment from the start of b, and returns its size.
func (s *stream) sendData(b []byte) int {
	n := min(len(b), s.room, maxSegment)
	if n > 1 && s.faults.split.Fire() {
		n = shorten(s.faults.split, n)
	}
	s.room -= n
	s.send(s.link.newMessage(b[:n]))
	s.kernel.Moment(s.link.from.host, momentSend, "")
	return n
}

// CloseWrite is [net.TCPConn.CloseWrite].
func (s *stream) CloseWrite() error {
	switch {
	case s.unusable():
		return s.opError("close", net.ErrClosed)
	case s.state == stateBroken:
		return s.opError("close", errNotConnected)
	case !s.writeClosed:
		s.emit(changeHalfClosed)
		s.finish()
	}
	return nil
}

func (s *stream) finish() {
	if !s.writeClosed {
		s.writeClosed = true
		s.signal(kindFinish)
		s.writers.WakeAll()
	}
}

func (s *stream) Close() error { return s.closeWith(s.close) }

// close lets what was written go on to the peer. If data is left unread, a
// reset follows it in place of the end of the stream.
func (s *stream) close() {
	switch {
	case s.closed:
	case s.state != stateOpen || s.received.Len() > 0:
		s.abort()
	default:
		s.emit(changeClosed)
		s.finish()
		s.release()
	}
}

// abort closes the stream, and resets it if the peer knows of it.
func (s *stream) abort() {
	if s.state != stateBroken {
		s.state = stateBroken
		s.emit(changeAborted)
		if s.peer.state == stateUnborn {
			s.discardOutbox("dial was abandoned")
		} else {
			s.signal(kindReset)
		}
	}
	s.release()
}

func (s *stream) release() {
	s.closed, s.received = true, bytes.Buffer{}
	if s.dialled {
		delete(s.process.tcp.dialled, int(s.local.Port()))
	}
	s.acknowledge()
	s.wakeAll()
	s.retire()
}
