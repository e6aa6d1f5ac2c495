package ptrace

import (
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file makes a tracee carry out system calls of the tracer's choosing, on the real kernel.

// Real makes a system call in the thread, and leaves the program's registers as they were.
// The call must not block, and must be one at which the filter stops.
func (t *Thread) Real(number uintptr, args ...uintptr) (uintptr, error) {
	return t.realAt(stubAddress(callStub), number, args...)
}

// The results by which the kernel asks for a call to be made again after a signal.
const restartAlways, restartUnlessHandled = syscall.Errno(513), syscall.Errno(514)

const (
	syscallStop = syscall.SIGTRAP | 0x80
	maxErrno    = 4095
)

// realAt is Real with the address of a SYSCALL instruction.
func (t *Thread) realAt(instruction, number uintptr, args ...uintptr) (uintptr, error) {
	own := t.registers
	defer func() { t.registers, t.changed = own, true }()
	for {
		for i, register := range argumentRegisters(&t.registers) {
			*register = 0
			if i < len(args) {
				*register = uint64(args[i])
			}
		}
		t.registers.Orig_rax, t.changed = uint64(number), true
		if !t.atCall {
			t.Return(number)
			t.registers.Rip = uint64(instruction)
			t.enterCall()
		}
		t.runTo(unix.PTRACE_SYSCALL, syscallStop)
		t.readRegisters()
		switch errno := syscall.Errno(-t.registers.Rax); {
		case t.ended:
			return 0, syscall.ESRCH
		case errno == 0 || errno > maxErrno:
			return uintptr(t.registers.Rax), nil
		case errno != restartAlways:
			return 0, errno
		}
	}
}

func (t *Thread) enterCall() {
	if t.filtered {
		t.runTo(unix.PTRACE_CONT, syscall.SIGTRAP|unix.PTRACE_EVENT_SECCOMP<<8)
	} else {
		t.runTo(unix.PTRACE_SYSCALL, syscallStop)
	}
}

// runTo resumes the thread until the given stop, and drops any signal that comes before it. The
// caller of Run rings again those that are still pending.
func (t *Thread) runTo(how uintptr, stop syscall.Signal) {
	for status := t.resume(how); !t.ended && syscall.Signal(status>>8) != stop; status = t.resume(how) {
		if status>>16 == 0 {
			t.rung &^= bit(status.StopSignal())
		}
	}
}

// MapFile is mmap of a real file. All arguments but the descriptor are the call's own.
func (t *Thread) MapFile(path string, args [6]uintptr) (uintptr, error) {
	// Only the tracer's own files, which are named by their descriptors in /proc, may be written.
	// Such a name may later mean another file, so it is opened anew each time.
	mode, tracers := uintptr(unix.O_RDONLY), strings.HasPrefix(path, "/proc/")
	if tracers {
		mode = unix.O_RDWR
	}
	// Any other file is kept open, since a loader maps each library in several pieces.
	if tracers || path != t.openPath {
		_, _ = t.Real(unix.SYS_CLOSE, fileDescriptor) // It is not open after a failure.
		t.openPath = ""
		// The new descriptor is the lowest that is free.
		_, err := t.Real(unix.SYS_OPEN, t.tracer.page.lendString(path), mode)
		clear(t.tracer.page.scratch[:len(path)]) // It may hold the tracer's real process ID.
		if err != nil {
			return 0, err
		}
		t.openPath = path
	}
	args[4] = fileDescriptor
	return t.Real(unix.SYS_MMAP, args[:]...)
}

// Clone starts a thread or a process that returns 0 from the call at which t stands. The
// flags say only what the two share. The stack and the thread pointer may be zero.
func (t *Thread) Clone(flags, stack, threadPointer uintptr) (*Thread, error) {
	isThread := flags&unix.CLONE_THREAD != 0
	if !isThread {
		// Every process is the tracer's child, so that it alone hears of the end.
		flags |= unix.CLONE_PARENT | uintptr(syscall.SIGCHLD)
	}
	tid, err := t.Real(unix.SYS_CLONE, flags, stack, 0, 0, threadPointer)
	if err != nil {
		return nil, err
	}
	p := t.Process
	if !isThread {
		p = &Process{tracer: p.tracer, pid: int(tid), group: p.group, openPath: p.openPath, filtered: true}
	}
	child := t.tracer.adopt(p, int(tid))
	registers := t.registers
	registers.Rsp, registers.Fs_base = child.registers.Rsp, child.registers.Fs_base
	child.registers = registers
	child.Return(0)
	if !isThread {
		err = child.startTimer()
	}
	return child, err
}

// Exit ends one thread of several. The first thread is only left stopped, since the process's
// memory is read through it.
func (t *Thread) Exit() {
	if t.tid != t.pid {
		_, _ = t.Real(unix.SYS_EXIT)
		t.threads = slices.DeleteFunc(t.threads, func(other *Thread) bool { return other == t })
	}
}

func bit(signal syscall.Signal) uint64 { return 1 << (signal - 1) }

// Ring makes the thread stop for a signal as soon as it runs with that unblocked. The thread
// changes its mask without the tracer's knowledge, so only the real kernel can tell when.
func (t *Thread) Ring(signal syscall.Signal) {
	if t.rung&bit(signal) == 0 {
		t.rung |= bit(signal)
		_ = unix.Tgkill(t.pid, t.tid, signal)
	}
}

// Forget is called when the process starts to ignore a signal. The kernel then drops that signal
// if it was pending, so Ring must not take it for sent.
func (p *Process) Forget(signal syscall.Signal) {
	for _, t := range p.threads {
		t.rung &^= bit(signal)
	}
}

func (t *Thread) signalInfo() (info SignalInfo) {
	t.request(unix.PTRACE_GETSIGINFO, 0, unsafe.Pointer(&info))
	return info
}

// Deliver runs the handler of the signal at which the thread stands. Without info, it is told
// what the kernel would tell it.
func (t *Thread) Deliver(signal syscall.Signal, info *SignalInfo) {
	t.deliver = signal
	if info != nil {
		t.request(unix.PTRACE_SETSIGINFO, 0, unsafe.Pointer(info))
	}
}

// Mask is the set of signals that the thread blocks.
func (t *Thread) Mask() (mask uint64) {
	t.request(unix.PTRACE_GETSIGMASK, 8, unsafe.Pointer(&mask))
	return mask
}

// setMask sets the signals that the thread blocks.
func (t *Thread) setMask(mask uint64) { t.request(unix.PTRACE_SETSIGMASK, 8, unsafe.Pointer(&mask)) }

// Suspend ends a call that has a signal mask of its own, as ppoll does, with EINTR. The kernel
// runs the handler under that mask, and then restores the thread's. A signal that the mask
// lets in must have been rung.
func (t *Thread) Suspend(mask uint64) {
	_, _ = t.Real(unix.SYS_RT_SIGSUSPEND, lend(t.tracer.page, mask), 8)
	t.registers.Rax = ^uint64(restartUnlessHandled - 1) // minus that errno
}
