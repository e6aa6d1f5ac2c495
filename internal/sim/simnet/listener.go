package simnet

import "net"

// maxBacklog is how many connections may wait for Accept. Further dials wait,
// and try again each connectRetry.
const maxBacklog = 128

type listener struct {
	handle
	backlog []*stream
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		if err := l.check(&l.readers); err != nil {
			return nil, &net.OpError{Op: "accept", Net: l.network, Addr: l.Addr(), Err: err}
		}
		if len(l.backlog) > 0 {
			s := l.backlog[0]
			l.backlog[0], l.backlog = nil, l.backlog[1:]
			return s, nil
		}
		l.wait(&l.readers, "a connection")
	}
}

func (l *listener) Addr() net.Addr { return l.LocalAddr() }

func (l *listener) Close() error { return l.closeWith(l.close) }

func (l *listener) close() {
	l.closed = true
	l.process.tcp.unbind(l.local.Port(), l)
	for _, s := range l.backlog {
		s.abort()
	}
	l.backlog = nil
	l.wakeAll()
}
