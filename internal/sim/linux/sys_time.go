//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
)

// ticksPerSecond is USER_HZ, the unit of times(2) and of /proc.
const ticksPerSecond = 100

func ticks(d time.Duration) int { return int(d / (time.Second / ticksPerSecond)) }

// readClock returns nanoseconds.
func (c *call) readClock(id int) (int64, error) {
	switch id {
	case unix.CLOCK_REALTIME, unix.CLOCK_REALTIME_COARSE, unix.CLOCK_TAI:
		return c.clock.Now().UnixNano(), nil
	case unix.CLOCK_MONOTONIC, unix.CLOCK_MONOTONIC_COARSE, unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_BOOTTIME:
		return int64(c.uptime()), nil
	case unix.CLOCK_PROCESS_CPUTIME_ID, unix.CLOCK_THREAD_CPUTIME_ID:
		return 0, nil
	}
	return 0, syscall.EINVAL
}

// uptimeAtStart keeps the monotonic clock from reading zero, which programs take
// to mean "never".
const uptimeAtStart = time.Minute

func (p *Process) uptime() time.Duration { return uptimeAtStart + p.clock.Monotonic() }

// durationOf saturates at kernel.Never.
func durationOf(seconds, nanoseconds int64) (time.Duration, error) {
	switch {
	case seconds < 0 || nanoseconds < 0 || nanoseconds >= int64(time.Second):
		return 0, syscall.EINVAL
	case seconds >= int64(kernel.Never/time.Second):
		return kernel.Never, nil
	}
	return time.Duration(seconds)*time.Second + time.Duration(nanoseconds), nil
}

func sysClockGettime(c *call) (int, error) {
	now, err := c.readClock(c.int(0))
	if err == nil {
		*required[syscall.Timespec](c, 1) = syscall.NsecToTimespec(now)
	}
	return 0, err
}

func sysClockGetres(c *call) (int, error) {
	_, err := c.readClock(c.int(0))
	if err == nil {
		setOptional(c, 1, syscall.Timespec{Nsec: 1})
	}
	return 0, err
}

func sysGettimeofday(c *call) (int, error) {
	setOptional(c, 0, syscall.NsecToTimeval(c.clock.Now().UnixMicro()*int64(time.Microsecond)))
	return 0, nil
}

func sysTime(c *call) (int, error) {
	now := c.clock.Now().Unix()
	setOptional(c, 0, now)
	return int(now), nil
}

func sysTimes(c *call) (int, error) {
	setOptional(c, 0, syscall.Tms{})
	return ticks(c.uptime()), nil
}

func sysNanosleep(c *call) (int, error) { return 0, c.sleep(0, 0) }

func sysClockNanosleep(c *call) (int, error) {
	now, err := c.readClock(c.int(0))
	if err != nil {
		return 0, err
	}
	if c.int(1)&unix.TIMER_ABSTIME == 0 {
		now = 0
	}
	return 0, c.sleep(2, time.Duration(now))
}

// sleep waits for the timespec at argument i. If that is a time on a clock, from is that
// clock's present time, and otherwise it is zero. When a signal ends a sleep of the second
// kind, the time that is left is stored at the next argument.
func (c *call) sleep(i int, from time.Duration) error {
	until, start := *required[syscall.Timespec](c, i), c.clock.Monotonic()
	d, err := durationOf(until.Sec, until.Nsec)
	if err != nil {
		return err
	}
	_, err = c.await(max(d-from, 0), func() bool { return false }, func() {})
	if err != nil && from == 0 && c.args[i+1] != 0 {
		*required[syscall.Timespec](c, i+1) = c.timeLeft(start, d)
	}
	return err
}

func (c *call) timeLeft(start, timeout time.Duration) syscall.Timespec {
	return syscall.NsecToTimespec(int64(max(0, timeout-(c.clock.Monotonic()-start))))
}

// sysSchedYield lets time pass, as it does while a real thread spins.
func sysSchedYield(c *call) (int, error) {
	c.kernel.Sleep("its turn", time.Microsecond)
	return 0, nil
}
