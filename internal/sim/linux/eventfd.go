//go:build linux && (amd64 || arm64)

package linux

import (
	"encoding/binary"
	"math"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	eventSize     = 8
	maxEventCount = math.MaxUint64 - 1
)

// eventCounter is an eventfd.
type eventCounter struct {
	pollable
	count     uint64
	semaphore bool
}

func (*eventCounter) kind() string { return "eventfd" }

func (e *eventCounter) read(_ *call, b []byte) (int, error) {
	if len(b) < eventSize {
		return 0, syscall.EINVAL
	}
	taken := e.count
	if taken == 0 {
		return 0, syscall.EAGAIN
	} else if e.semaphore {
		taken = 1
	}
	e.count -= taken
	e.changed.WakeAll()
	binary.NativeEndian.PutUint64(b, taken)
	return eventSize, nil
}

func (e *eventCounter) write(_ *call, b []byte) (int, error) {
	if len(b) != eventSize {
		return 0, syscall.EINVAL
	}
	added := binary.NativeEndian.Uint64(b)
	if added > maxEventCount {
		return 0, syscall.EINVAL
	} else if added > maxEventCount-e.count {
		return 0, syscall.EAGAIN
	}
	e.count += added
	e.changed.WakeAll()
	return eventSize, nil
}

func (e *eventCounter) ready() events {
	return readable.when(e.count > 0) | writable.when(e.count < maxEventCount)
}

func sysEventfd2(c *call) (int, error) {
	flags := c.int(1)
	e := &eventCounter{count: uint64(uint32(c.args[0])), semaphore: flags&unix.EFD_SEMAPHORE != 0}
	return c.installNew(e, syscall.O_RDWR, flags&^unix.EFD_SEMAPHORE)
}
