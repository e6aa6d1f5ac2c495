package linux

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
)

// futexKey names a word of memory. Processes may map shared memory at different addresses, so
// such a word is named by its object and its offset there. Any other is named by its address.
type futexKey struct {
	space          *addressSpace
	object, offset int64
}

type futexWaiter struct {
	key   futexKey
	bits  uint32
	proc  *kernel.Proc
	woken bool
	wake  kernel.WaitList
}

const (
	futexWait, futexWake, futexRequeue, futexCompareRequeue = 0, 1, 3, 4
	futexWaitBits, futexWakeBits                            = 9, 10
	futexPrivate, futexWallClock                            = 128, 256

	anyBits = ^uint32(0)
)

func (c *call) futexAt(address uintptr) futexKey {
	s := c.addressSpace
	if from, to := s.indexes(region{address, address + 1}); from < to && s.mappings[from].shared {
		m := s.mappings[from]
		return futexKey{object: m.object, offset: m.offset + int64(address-m.start)}
	}
	return futexKey{space: s, offset: int64(address)}
}

func sysFutex(c *call, _ *thread) (int, error) {
	key, bits := c.futexAt(c.args[0]), anyBits
	op := c.int(1) &^ (futexPrivate | futexWallClock)
	if op == futexWaitBits || op == futexWakeBits {
		bits = uint32(c.args[5])
	}
	switch {
	case c.args[0]%4 != 0 || bits == 0:
		return 0, syscall.EINVAL
	case op == futexWait || op == futexWaitBits:
		return 0, c.waitAtFutex(&futexWaiter{key: key, bits: bits, proc: c.proc}, op == futexWaitBits)
	case op == futexWake || op == futexWakeBits:
		return c.wakeFutex(key, c.int(2), bits), nil
	case op == futexCompareRequeue && *required[int32](c, 0) != int32(c.args[5]):
		return 0, syscall.EAGAIN
	case op == futexRequeue || op == futexCompareRequeue:
		return c.wakeFutex(key, c.int(2), bits) + c.requeueFutex(key, c.futexAt(c.args[4]), c.int(3)), nil
	}
	return lacking(c)
}

func (c *call) waitAtFutex(w *futexWaiter, absolute bool) error {
	timeout, err := c.timeout(3)
	if err != nil {
		return err
	}
	if absolute && timeout != kernel.Never {
		clock := unix.CLOCK_MONOTONIC
		if c.int(1)&futexWallClock != 0 {
			clock = unix.CLOCK_REALTIME
		}
		now, _ := c.readClock(clock)
		timeout = max(timeout-time.Duration(now), 0)
	}
	if *required[int32](c, 0) != int32(c.args[2]) {
		return syscall.EAGAIN
	}
	c.futexWaiters = append(c.futexWaiters, w)
	woken, err := c.await(timeout, func() bool { return w.woken }, func() { c.kernel.Join(&w.wake) })
	c.futexWaiters = slices.DeleteFunc(c.futexWaiters, func(other *futexWaiter) bool { return other == w || other.proc.Dead() })
	switch {
	case woken:
		return nil
	case err == nil:
		return syscall.ETIMEDOUT
	case timeout == kernel.Never:
		return errRestart
	}
	return err
}

func (w *futexWaiter) waitsAt(key futexKey) bool { return w.key == key && !w.woken && !w.proc.Dead() }

func (s *system) wakeFutex(key futexKey, most int, bits uint32) (woken int) {
	for _, w := range s.futexWaiters {
		if woken < most && w.waitsAt(key) && w.bits&bits != 0 {
			w.woken = true
			w.wake.WakeAll()
			woken++
		}
	}
	return woken
}

func (s *system) requeueFutex(from, to futexKey, most int) (moved int) {
	for _, w := range s.futexWaiters {
		if moved < most && w.waitsAt(from) {
			w.key = to
			moved++
		}
	}
	return moved
}
