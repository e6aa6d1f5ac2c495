//go:build linux && (amd64 || arm64)

package linux

import (
	"bytes"
	"math/bits"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
)

const (
	defaultPipeSize = 16 * pageSize
	maxPipeSize     = 1 << 20
	// atomicPipeWrite is PIPE_BUF: a write up to this size is never split.
	atomicPipeWrite = pageSize
)

// pipe counts its capacity in bytes, where Linux counts pages that may be part full.
type pipe struct {
	data             bytes.Buffer
	capacity         int
	readers, writers pipeSide
}

// pipeSide is all the ends that read a pipe, or all that write it.
type pipeSide struct {
	open, everOpened int
	waiting          kernel.WaitList
}

func (p *pipe) room() int { return p.capacity - p.data.Len() }

// pipeEnd reads or writes or, for a named pipe, does both, as its flags say.
type pipeEnd struct {
	description
	*pipe
	name *simdisk.File // of a named pipe
}

func (p *pipe) newEnd(d description) *pipeEnd {
	e := &pipeEnd{description: d, pipe: p}
	for _, side := range e.sides() {
		side.open++
		side.everOpened++
	}
	p.wakeAll()
	return e
}

func (e *pipeEnd) sides() (sides []*pipeSide) {
	if e.allows(readable) {
		sides = append(sides, &e.readers)
	}
	if e.allows(writable) {
		sides = append(sides, &e.writers)
	}
	return sides
}

func (p *pipe) wakeAll() {
	p.readers.waiting.WakeAll()
	p.writers.waiting.WakeAll()
}

func (e *pipeEnd) kind() string {
	if e.name != nil {
		return e.name.Path()
	}
	return "pipe"
}

// peek returns what a read of up to n bytes would, without taking it.
func (p *pipe) peek(n int) ([]byte, error) {
	if p.data.Len() == 0 && n > 0 && p.writers.open > 0 {
		return nil, syscall.EAGAIN
	}
	return p.data.Bytes()[:min(n, p.data.Len())], nil
}

func (p *pipe) discard(n int) {
	p.data.Next(n)
	p.writers.waiting.WakeAll()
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
	case e.readers.open == 0:
		return 0, syscall.EPIPE
	case e.room() <= 0 || len(b) <= atomicPipeWrite && len(b) > e.room():
		return 0, syscall.EAGAIN
	}
	e.readers.waiting.WakeAll()
	return e.data.Write(b[:min(len(b), e.room())])
}

func (e *pipeEnd) stat() syscall.Stat_t {
	if e.name != nil {
		return encodeStat(e.name.Stat())
	}
	return statOfKind(syscall.S_IFIFO | 0o600)
}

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
		e.writers.waiting.WakeAll()
	case unix.F_GETPIPE_SZ:
	default:
		return e.description.fcntl(c, command)
	}
	return e.capacity, nil
}

func (e *pipeEnd) ioctl(request uint32) (int, error) {
	if request != ioctlBytesReadable {
		return 0, syscall.ENOTTY
	}
	return e.data.Len(), nil
}

func (e *pipeEnd) ready() (ready events) {
	if e.allows(readable) {
		ready = readable.when(e.data.Len() > 0) | hungUp.when(e.writers.open == 0 && e.writers.everOpened > 0)
	}
	if e.allows(writable) {
		ready |= writable.when(e.room() >= atomicPipeWrite) | broken.when(e.readers.open == 0)
	}
	return ready
}

func (e *pipeEnd) waiters(direction events) *kernel.WaitList {
	if !e.allows(writable) || e.allows(readable) && direction == readable {
		return &e.readers.waiting
	}
	return &e.writers.waiting
}

func (e *pipeEnd) release(c *call) {
	for _, side := range e.sides() {
		side.open--
	}
	e.wakeAll()
	if e.name != nil {
		if e.readers.open+e.writers.open == 0 {
			delete(c.namedPipes, e.name.Peek().Inode)
		}
		e.name.Close()
	}
}

// openNamedPipe waits for the other side to be opened, as fifo(7) describes.
func (c *call) openNamedPipe(d description, name *simdisk.File) (file, error) {
	inode := name.Peek().Inode
	if c.namedPipes[inode] == nil {
		c.namedPipes[inode] = &pipe{capacity: defaultPipeSize}
	}
	e := c.namedPipes[inode].newEnd(d)
	e.name = name
	other := &e.writers
	if e.allows(writable) {
		other = &e.readers
	}
	switch {
	case other.open > 0:
	case !e.nonblocking():
		for before := other.everOpened; other.everOpened == before; {
			c.kernel.Wait(e.waiters(readable), "the other end of "+e.kind()+" to be opened")
		}
	case e.allows(writable):
		e.release(c)
		return nil, syscall.ENXIO
	}
	return e, nil
}

func sysPipe2(c *call) (int, error) {
	if c.int(1)&syscall.O_DIRECT != 0 {
		return 0, c.unserved("with O_DIRECT")
	}
	p := &pipe{capacity: defaultPipeSize}
	r, w := p.newEnd(description{flags: syscall.O_RDONLY}), p.newEnd(description{flags: syscall.O_WRONLY})
	return 0, c.installPair(r, w, c.int(1), required[[2]int32](c, 0))
}
