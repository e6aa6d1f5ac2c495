package linux

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/ptrace"
)

// thread is a thread of an executable.
type thread struct {
	image *image
	real  *ptrace.Thread
	call  call // it makes one at a time
	id    int
	// clearAt is the address of the word that is cleared when the thread ends.
	clearAt uintptr

	pending signalQueue
	wake    kernel.WaitList
	// waitMask, if hasWaitMask is set, takes the place of the thread's own during the call.
	waitMask    uint64
	hasWaitMask bool
	// answered says that the real kernel is to make the present call, and give its result.
	answered bool

	// idleness counts the calls in a row that neither waited nor had a positive result. Spins
	// counts how often in a row the thread was found in a loop that makes no call.
	idleness, spins int
}

func (m *image) startThread(proc *kernel.Proc, id int, real *ptrace.Thread) *thread {
	t := &thread{image: m, real: real, id: id}
	t.call = call{Process: m.process, thread: t}
	m.threads = append(m.threads, t)
	proc.Go(fmt.Sprint("thread ", id), t.run)
	return t
}

// really runs f, which uses package ptrace, outside the hooks of native mode.
func (t *thread) really(f func()) { t.call.kernel.Real(f) }

func (t *thread) Read(address uintptr, b []byte) (n int) {
	t.really(func() { n = t.real.Read(address, b) })
	return n
}

func (t *thread) Write(address uintptr, b []byte) (n int) {
	t.really(func() { n = t.real.Write(address, b) })
	return n
}

func (t *thread) run() {
	c := &t.call
	for slices.Contains(t.image.threads, t) {
		switch stop := t.advance(); stop.Kind {
		case ptrace.AtCall:
			t.spins = 0
			t.serve()
		case ptrace.AtSignal:
			t.takeSignal(stop.Signal)
		case ptrace.AtFault:
			t.takeFault(stop.Signal)
		case ptrace.Spinning:
			t.awaitOthers()
		case ptrace.AtForeignCall:
			c.Refuse("made a 32-bit system call")
		default:
			c.kernel.Fail(kernel.PropertySimulator, c.executable+" was killed from outside the simulation, perhaps for want of memory")
		}
		if c.stopped || c.kernel.Stopped() || c.kernel.CallerIsDead() {
			c.kernel.Yield()
		}
	}
}

// advance lets the real thread run to its next stop, on the host's clock.
func (t *thread) advance() (stop ptrace.Stop) {
	c := &t.call
	k, clock := c.kernel, c.tracer.Clock()
	*clock = ptrace.Clock{Wall: c.clock.Now().UnixNano(), Monotonic: int64(c.uptime())}
	var computed time.Duration
	t.really(func() {
		t.ring()
		for stop = t.real.Run(0); stop.Kind == ptrace.Computing && !k.ComputedTooLong(computed); stop = t.real.Run(computed) {
			computed += ptrace.Tick
		}
	})
	if stop.Kind == ptrace.Computing {
		t.failStuck(fmt.Sprintf("has computed for more than %v without a system call", computed))
	}
	c.clock.Tick(clock.Readings)
	if clock.Readings >= ptrace.FreeReadings {
		t.idleness += freeIdleness / 4
	}
	return stop
}

func (t *thread) failStuck(how string) {
	c := &t.call
	var place string
	t.really(func() { place = t.real.Place() })
	c.kernel.FailAt(kernel.PropertyStuck, fmt.Sprintf("thread %d of %s on %s %s, at %s. "+
		"One thread runs at a time, so a loop that waits for another must make a call, or leave its registers as they were.",
		t.id, c.executable, c.boot.Host.Name, how, place), place)
	c.kernel.Exit()
}

// maxSpins is how many sleeps, each twice as long as the last, a spinning thread is given.
// Together they take over an hour.
const maxSpins = 32

func (t *thread) awaitOthers() {
	if t.spins == maxSpins {
		t.failStuck("spins for ever")
	}
	t.call.park("another thread, in a loop", t.call.kernel.After(time.Microsecond<<t.spins))
	t.spins++
}

// A loop that polls takes time on a real machine, and must here too. So once a thread has made
// freeIdleness idle calls in a row, each takes a microsecond, doubling up to a millisecond.
// A call that takes less than idleTime has not waited.
const freeIdleness, idlenessPerDoubling, idleTime = 1024, 256, 20 * time.Microsecond

func (t *thread) serve() {
	c := &t.call
	k := c.kernel
	c.number, c.args = t.real.Call()
	number, args := c.number, c.args
	if excess := t.idleness - freeIdleness; excess > 0 {
		k.Sleep("a processor", time.Microsecond<<min(excess/idlenessPerDoubling, 10))
	}
	k.Poll()
	purpose := c.Purpose(number, args[0])
	c.BeforeCall(purpose, c.changedFile(purpose))
	began := k.Now()
	n, err := c.dispatch(&tracedHandlers)
	if err != nil {
		n = 0
	}
	if copyErr := c.copyBack(n); err == nil {
		err = copyErr
	}
	t.idleness++
	if n > 0 && number != unix.SYS_TIME || k.Now()-began > idleTime {
		t.idleness = 0
	}
	if err == nil {
		t.answer(n)
	} else {
		t.fail(c.errnoOf(err), number, args)
	}
	t.answered, t.hasWaitMask = false, false
}

func (t *thread) answer(result int) {
	if !t.answered {
		t.real.Return(uintptr(result))
	}
}

func (t *thread) fail(errno syscall.Errno, number uintptr, args [6]uintptr) {
	switch {
	case errno == errRestart && t.restarts():
		t.real.Restart()
	case errno == syscall.EINTR && t.hasWaitMask:
		t.really(func() {
			t.ring()
			t.real.Suspend(t.waitMask)
		})
	case errno == errRestart:
		t.answer(-int(syscall.EINTR))
	default:
		if errno == syscall.EPIPE && raisesSIGPIPE(number, args) {
			t.image.send(signalInfo{signal: syscall.SIGPIPE, sender: t.call.pid, thread: t.id})
		}
		t.answer(-int(errno))
	}
}

func raisesSIGPIPE(number uintptr, args [6]uintptr) bool {
	switch number {
	case unix.SYS_SENDTO, unix.SYS_SENDMMSG:
		return args[3]&unix.MSG_NOSIGNAL == 0
	case unix.SYS_SENDMSG:
		return args[2]&unix.MSG_NOSIGNAL == 0
	}
	return true
}

// changedFile is the path of the file that the call is to change through a descriptor, or "".
// It takes time to find, so it is left out unless the run has failpoints.
func (c *call) changedFile(purpose Purpose) string {
	f, onDisk := c.descriptors.fileAt(c.int(0)).(*diskFile)
	if onDisk && purpose.Kind == kernel.ChangesDisk && (c.kernel.MayHold() || c.kernel.WantsMoments()) {
		return f.kind()
	}
	return ""
}
