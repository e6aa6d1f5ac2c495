//go:build linux && (amd64 || arm64)

package linux

import (
	"encoding/binary"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
)

// intervalTimer is behind timerfd and setitimer. It runs on the host's monotonic clock.
type intervalTimer struct {
	entry         kernel.Timer
	until, period time.Duration
	system        *system
	// expire is told how many periods have passed.
	expire func(count uint64)
}

// set arms the timer or, for a wait of zero, disarms it.
func (t *intervalTimer) set(wait, period time.Duration) {
	s := t.system
	wait = min(wait, kernel.Never/2)
	t.entry.Fire, t.until, t.period = t.fire, s.clock.Monotonic()+wait, min(period, kernel.Never/4)
	s.kernel.Disarm(&t.entry)
	if wait > 0 {
		s.kernel.Arm(&t.entry, s.clock.Due(wait))
	}
}

func (t *intervalTimer) fire() {
	s := t.system
	if s.boot.Proc.Dead() {
		return
	}
	if due, early := s.clock.Rest(t.until); early {
		s.kernel.Arm(&t.entry, due)
		return
	}
	count := uint64(1)
	if late := s.clock.Monotonic() - t.until; t.period > 0 {
		count += uint64(late / t.period)
		t.set(t.period-late%t.period, t.period)
	}
	t.expire(count)
}

// left is zero if the timer is not armed.
func (t *intervalTimer) left() time.Duration {
	if !t.entry.Armed() {
		return 0
	}
	return max(t.until-t.system.clock.Monotonic(), time.Microsecond)
}

// timerFile is a timerfd.
type timerFile struct {
	pollable
	timer intervalTimer
	clock int
	count uint64
}

func (*timerFile) kind() string { return "timerfd" }

func (f *timerFile) read(_ *call, b []byte) (int, error) {
	switch {
	case len(b) < eventSize:
		return 0, syscall.EINVAL
	case f.count == 0:
		return 0, syscall.EAGAIN
	}
	binary.NativeEndian.PutUint64(b, f.count)
	f.count = 0
	return eventSize, nil
}

func (f *timerFile) ready() events { return readable.when(f.count > 0) }

func (f *timerFile) release(*call) { f.timer.set(0, 0) }

func (f *timerFile) setting() unix.ItimerSpec {
	return unix.ItimerSpec{Interval: unix.NsecToTimespec(int64(f.timer.period)), Value: unix.NsecToTimespec(int64(f.timer.left()))}
}

func sysTimerfdCreate(c *call) (int, error) {
	if _, err := c.readClock(c.int(0)); err != nil {
		return 0, err
	}
	f := &timerFile{clock: c.int(0)}
	f.timer = intervalTimer{system: c.system, expire: func(count uint64) {
		f.count += count
		f.changed.WakeAll()
	}}
	return c.installNew(f, syscall.O_RDWR, c.int(1))
}

func sysTimerfdSettime(c *call, f *timerFile) (int, error) {
	next := *required[unix.ItimerSpec](c, 2)
	wait, badWait := durationOf(next.Value.Sec, next.Value.Nsec)
	period, badPeriod := durationOf(next.Interval.Sec, next.Interval.Nsec)
	if badWait != nil || badPeriod != nil {
		return 0, syscall.EINVAL
	}
	if now, _ := c.readClock(f.clock); wait > 0 && c.int(1)&unix.TFD_TIMER_ABSTIME != 0 {
		wait = max(wait-time.Duration(now), 1)
	}
	if last := optional[unix.ItimerSpec](c, 3); last != nil {
		*last = f.setting()
	}
	f.count = 0
	f.timer.set(wait, period)
	return 0, nil
}

func sysTimerfdGettime(c *call, f *timerFile) (int, error) {
	*required[unix.ItimerSpec](c, 1) = f.setting()
	return 0, nil
}
