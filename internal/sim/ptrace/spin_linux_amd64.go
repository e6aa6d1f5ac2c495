package ptrace

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A thread may wait for another in a loop that makes no system call. It would never stop, so
// a timer interrupts a thread that runs for long, and the tracer steps it for a while. If its
// registers repeat, it is left at one certain point of that cycle. So real time decides only
// when the tracer looks, and not what it finds.

const (
	// Tick is how much processor time passes between two stops of the kind Computing.
	Tick = 2 * time.Millisecond
	// timerSignal cannot be blocked, and the program never sees it.
	timerSignal = syscall.SIGSTOP
	// A cycle is found if it has at most half of maxSteps instructions.
	maxSteps, stepsBetweenLooks = 4096, 128
)

// startTimer is for a new process, whose first timer has the ID 0.
func (t *Thread) startTimer() error {
	type event struct {
		_      uintptr // sigev_value
		signal int32
		_      int32 // sigev_notify, where 0 is SIGEV_SIGNAL
		_      [48]byte
		id     int32
	}
	page := t.tracer.page
	at := lend(page, event{signal: int32(timerSignal)})
	if _, err := t.Real(unix.SYS_TIMER_CREATE, unix.CLOCK_PROCESS_CPUTIME_ID, at, at+unsafe.Offsetof(event{}.id)); err != nil {
		return err
	}
	tick := unix.NsecToTimespec(int64(Tick))
	_, err := t.Real(unix.SYS_TIMER_SETTIME, 0, 0, lend(page, unix.ItimerSpec{Interval: tick, Value: tick}))
	return err
}

// stepsToTake says for how many instructions to step a thread that has computed for so long.
// Stepping is slow and most loops end by themselves, so it is done only after 1, 4, 16 and so on
// ticks, and for longer each time. A thread that is alone in its process seldom spins, so it is
// spared the short looks.
func (t *Thread) stepsToTake(computed time.Duration) int {
	const stepsPerTick = 256
	ticks := uint(computed / Tick)
	steps := min(int(ticks)*stepsPerTick, maxSteps)
	if bits.OnesCount(ticks) != 1 || bits.TrailingZeros(ticks)%2 != 0 || len(t.threads) == 1 && steps < maxSteps {
		return 0
	}
	return steps
}

// lookForSpin steps the thread. The status is zero unless it met a stop of another kind.
func (t *Thread) lookForSpin(steps int) (status syscall.WaitStatus, spinning bool) {
	// A step raises SIGTRAP, which would lose its handler if it were blocked.
	mask := t.Mask()
	t.setMask(mask &^ bit(syscall.SIGTRAP))
	defer t.setMask(mask)
	t.readRegisters()
	var states []state
	step := func() bool {
		var code [2]byte
		t.Read(uintptr(t.registers.Rip), code[:])
		if code == syscallInstruction {
			return false
		}
		for status = t.resume(unix.PTRACE_SINGLESTEP); status.StopSignal() == timerSignal; {
			status = t.resume(unix.PTRACE_SINGLESTEP)
		}
		if status.TrapCause() != 0 || code[0] == breakpointInstruction {
			return false
		}
		status, states = 0, append(states, t.state())
		return true
	}
	for len(states) < steps && step() {
		if len(states)%stepsBetweenLooks != 0 {
			continue
		}
		if period := periodOf(states); period > 0 {
			least := slices.MinFunc(states[:period], state.compare)
			for states[len(states)-1] != least {
				if !step() {
					return status, false
				}
			}
			return 0, true
		}
	}
	return status, false
}

const breakpointInstruction = 0xcc

// state is all the registers of a thread, with a hash for the wide ones.
type state struct {
	general [unsafe.Sizeof(unix.PtraceRegs{}) / 8]uint64
	wide    uint64
}

var wideSeed = maphash.MakeSeed()

func (t *Thread) state() (s state) {
	var wide [512]byte
	t.readRegisters()
	t.request(unix.PTRACE_GETFPREGS, 0, unsafe.Pointer(&wide))
	copy(bytesOf(&s.general), bytesOf(&t.registers))
	s.wide = maphash.Bytes(wideSeed, wide[:])
	return s
}

// compare leaves out the hash, whose seed differs between processes.
func (s state) compare(other state) int { return slices.Compare(s.general[:], other.general[:]) }

// periodOf returns the length of the cycle that the states go through, or zero.
func periodOf(states []state) int {
	for period := 1; period <= len(states)/2; period++ {
		if slices.Equal(states[period:], states[:len(states)-period]) {
			return period
		}
	}
	return 0
}
