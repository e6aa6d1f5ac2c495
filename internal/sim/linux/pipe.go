//go:build linux && (amd64 || arm64)

package linux

import (
	"bytes"
	"math/bits"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	defaultPipeSize = 16 * pageSize
	maxPipeSize     = 1 << 20
	// atomicPipeWrite is PIPE_BUF: a write up to this size is never split.
	atomicPipeWrite = pageSize
)

// pipe counts its capacity in bytes, where Linux counts pages that may be part full.
type pipe struct {
	data                    bytes.Buffer
	capacity                int
	readClosed, writeClosed bool
	readers, writers        kernel.WaitList
}

func (p *pipe) room() int { return p.capacity - p.data.Len() }

// pipeEnd reads or writes, as its flags say.
type pipeEnd struct {
	description
	*pipe
}

func (*pipeEnd) kind() string { return "pipe" }

// peek returns what a read of up to n bytes would, without taking it.
func (p *pipe) peek(n int) ([]byte, error) {
	if p.data.Len() == 0 && n > 0 && !p.writeClosed {
		return nil, syscall.EAGAIN
	}
	return p.data.Bytes()[:min(n, p.data.Len())], nil
}

func (p *pipe) discard(n int) {
	p.data.Next(n)
	p.writers.WakeAll()
}

func (e *pipeEnd) read(_ *call, b []byte) (int, error) {
	data, err := e.peek(len(b))
	if err == nil {
		e.discard(copy(b, data))
	}
	return len(data), err
}

func (e *pipeEnd) write(_ *call, b []byte) (int, error) {
	switch {
	case len(b) == 0:
		return 0, nil
	case e.readClosed:
		return 0, syscall.EPIPE
	case e.room() <= 0 || len(b) <= atomicPipeWrite && len(b) > e.room():
		return 0, syscall.EAGAIN
	}
	e.readers.WakeAll()
	return e.data.Write(b[:min(len(b), e.room())])
}

func (*pipeEnd) stat(_ *call, st *syscall.Stat_t) error { return statOfKind(st, syscall.S_IFIFO|0o600) }

func (e *pipeEnd) fcntl(c *call, command int) (int, error) {
	switch command {
	case unix.F_SETPIPE_SZ:
		asked := c.int(2)
		if asked < 0 {
			return 0, syscall.EINVAL
		} else if asked > maxPipeSize {
			return 0, syscall.EPERM
		}
		size := 1 << bits.Len(uint(max(asked, pageSize)-1))
		if size < e.data.Len() {
			return 0, syscall.EBUSY
		}
		e.capacity = size
		e.writers.WakeAll()
	case unix.F_GETPIPE_SZ:
	default:
		return e.description.fcntl(c, command)
	}
	return e.capacity, nil
}

func (e *pipeEnd) ioctl(c *call, request uint32) (int, error) {
	if request != ioctlBytesReadable {
		return 0, syscall.ENOTTY
	}
	*required[int32](c, 2) = int32(e.data.Len())
	return 0, nil
}

func (e *pipeEnd) ready() events {
	if e.allows(readable) {
		return readable.when(e.data.Len() > 0) | hungUp.when(e.writeClosed)
	}
	return writable.when(e.room() >= atomicPipeWrite) | broken.when(e.readClosed)
}

func (e *pipeEnd) waiters(events) *kernel.WaitList {
	if e.allows(readable) {
		return &e.readers
	}
	return &e.writers
}

func (e *pipeEnd) release(*call) error {
	if e.allows(readable) {
		e.readClosed = true
		e.writers.WakeAll()
	} else {
		e.writeClosed = true
		e.readers.WakeAll()
	}
	return nil
}

func sysPipe(c *call) (int, error) { return 0, c.openPipe(0) }

func sysPipe2(c *call) (int, error) {
	switch flags := c.int(1); {
	case flags&syscall.O_DIRECT != 0:
		return 0, c.unserved("with O_DIRECT")
	case flags&^(syscall.O_CLOEXEC|syscall.O_NONBLOCK) != 0:
		return 0, syscall.EINVAL
	default:
		return 0, c.openPipe(flags)
	}
}

func (c *call) openPipe(flags int) error {
	fds, p := required[[2]int32](c, 0), &pipe{capacity: defaultPipeSize}
	end := func(mode int) (int, error) {
		return c.install(&pipeEnd{description{flags: mode | flags&syscall.O_NONBLOCK}, p}, flags&syscall.O_CLOEXEC != 0)
	}
	r, err := end(syscall.O_RDONLY)
	if err != nil {
		return err
	}
	w, err := end(syscall.O_WRONLY)
	if err != nil {
		_ = c.closeDescriptor(r) // Closing a pipe cannot fail.
		return err
	}
	*fds = [2]int32{int32(r), int32(w)}
	return nil
}
