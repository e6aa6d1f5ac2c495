package linux

import (
	"cmp"
	"encoding/binary"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/ptrace"
)

// The calls in this file are those by which an executable handles, awaits and times signals.

// sysTracedSigaction records the action, and then lets the real kernel make the call too, since
// it is the real kernel that starts a handler.
func sysTracedSigaction(c *call, t *thread) (int, error) {
	signal := syscall.Signal(c.int(0))
	action := optional[ptrace.Action](c, 1)
	if signal < 1 || signal > lastSignal || c.args[3] != 8 || action != nil && (signal == syscall.SIGKILL || signal == syscall.SIGSTOP) {
		return 0, syscall.EINVAL
	}
	m := t.image
	if action != nil {
		m.actions[signal] = *action
	}
	if action != nil && m.ignores(signal) {
		m.real.Forget(signal)
		m.pending.take(setOf(signal))
		for _, other := range m.threads {
			other.pending.take(setOf(signal))
		}
	}
	t.answered = true
	return 0, nil
}

func sysSigpending(c *call, t *thread) (int, error) {
	*required[uint64](c, 0) = t.allPending() & t.mask()
	return 0, nil
}

func sysSigsuspend(c *call) (int, error) {
	c.maskAt(c.args[0])
	return sysPause(c)
}

func sysPause(c *call) (int, error) {
	_, err := c.await(kernel.Never, func() bool { return false }, func() {})
	return 0, err
}

func sysSigtimedwait(c *call, t *thread) (int, error) {
	set := *required[uint64](c, 0)
	timeout, err := c.timeout(2)
	if err != nil {
		return 0, err
	}
	var info signalInfo
	found, err := c.await(timeout, func() (found bool) {
		info, found = t.dequeue(set)
		return found
	}, func() {})
	if !found {
		return 0, cmp.Or(err, error(syscall.EAGAIN))
	}
	setOptional(c, 1, info.encode())
	return int(info.signal), nil
}

// signalFile is a signalfd.
type signalFile struct {
	description
	image *image
	set   uint64
}

func (*signalFile) kind() string { return "signalfd" }

func (f *signalFile) read(c *call, b []byte) (n int, err error) {
	const size = 128
	t, isThread := c.thread.(*thread)
	if len(b) < size || !isThread {
		return 0, syscall.EINVAL
	}
	for ; n+size <= len(b); n += size {
		info, found := t.dequeue(f.set)
		if !found {
			break
		}
		// The fields that matter are at the offsets of unix.SignalfdSiginfo.
		clear(b[n : n+size])
		for offset, value := range [...]int{0: int(info.signal), 2: info.code, 3: info.sender, 4: int(info.uid), 10: info.status} {
			binary.NativeEndian.PutUint32(b[n+4*offset:], uint32(value))
		}
	}
	if n == 0 {
		return 0, syscall.EAGAIN
	}
	return n, nil
}

func (f *signalFile) ready() events {
	return readable.when(slices.ContainsFunc(f.image.threads, func(t *thread) bool { return t.allPending()&f.set != 0 }))
}

func (f *signalFile) waiters(events) *kernel.WaitList { return &f.image.arrived }

func sysSignalfd4(c *call, t *thread) (int, error) {
	set := *required[uint64](c, 1)
	if c.int(0) == -1 {
		return c.installNew(&signalFile{image: t.image, set: set}, syscall.O_RDWR, c.int(3))
	}
	f, _, err := fileOf[*signalFile](c, 0, syscall.EINVAL)
	if err == nil {
		f.set = set
	}
	return c.int(0), err
}

func sysAlarm(c *call, t *thread) (int, error) {
	left := t.image.alarm.left()
	t.image.alarm.set(time.Duration(uint32(c.args[0]))*time.Second, 0)
	if left == 0 {
		return 0, nil
	}
	return max(1, int(left.Round(time.Second)/time.Second)), nil
}

func sysGetitimer(c *call, t *thread) (int, error) {
	var setting unix.Itimerval
	if alarm := t.image.alarm; c.int(0) == int(unix.ItimerReal) {
		setting = unix.Itimerval{Interval: unix.NsecToTimeval(int64(alarm.period)), Value: unix.NsecToTimeval(int64(alarm.left()))}
	}
	*required[unix.Itimerval](c, 1) = setting
	return 0, nil
}

func sysSetitimer(c *call, t *thread) (int, error) {
	next := *required[unix.Itimerval](c, 1)
	wait, badWait := durationOf(next.Value.Sec, next.Value.Usec*1000)
	period, badPeriod := durationOf(next.Interval.Sec, next.Interval.Usec*1000)
	if badWait != nil || badPeriod != nil {
		return 0, syscall.EINVAL
	}
	if c.args[2] != 0 {
		_, _ = c.as(onThread(sysGetitimer), c.args[0], c.args[2])
	}
	if c.int(0) == int(unix.ItimerReal) {
		t.image.alarm.set(wait, period)
	}
	return 0, nil
}
