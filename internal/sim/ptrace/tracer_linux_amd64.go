package ptrace

import (
	"fmt"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Tracer is the real thread that traces, with all of its tracees.
type Tracer struct {
	page      *sharedPage
	processes []*Process
	// early holds news of threads that came while the tracer was waiting for another.
	early map[int]syscall.WaitStatus
	// affinity is what the thread had before it was pinned.
	affinity unix.CPUSet
}

// NewTracer makes the calling thread a tracer. The caller keeps to that thread until Close.
func NewTracer() (*Tracer, error) {
	page, err := thePage()
	if err != nil {
		return nil, fmt.Errorf("making the page that tracees share: %w", err)
	}
	tr := &Tracer{page: page, early: map[int]syscall.WaitStatus{}}
	tr.pin()
	muteStops()
	return tr, nil
}

// pin keeps this thread, and so the tracees that it starts, on the present core. Only one
// of them runs at a time, and waking another core would double the cost of each stop.
func (tr *Tracer) pin() {
	var core uint32
	_, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	if errno == 0 && unix.SchedGetaffinity(0, &tr.affinity) == nil {
		var one unix.CPUSet
		one.Set(int(core))
		_ = unix.SchedSetaffinity(0, &one) // Failing costs only speed.
	}
}

// Action is the kernel's struct sigaction.
type Action struct {
	Handler, Flags, Restorer, Mask uint64
}

// The handlers that are no function.
const (
	DefaultHandler = 0
	IgnoreHandler  = 1
)

const noChildStops = 1 // SA_NOCLDSTOP

func ownAction(signal int, set *Action) (old Action) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(&old)), 8, 0, 0)
	return old
}

// muteStops spares this process a SIGCHLD at every stop of a tracee.
func muteStops() {
	action := ownAction(int(syscall.SIGCHLD), nil)
	action.Flags |= noChildStops
	ownAction(int(syscall.SIGCHLD), &action)
}

// Close kills the tracees that are left.
func (tr *Tracer) Close() {
	for _, p := range slices.Clone(tr.processes) {
		p.Kill()
	}
	_ = unix.SchedSetaffinity(0, &tr.affinity)
}

// Process is a tracee.
type Process struct {
	tracer *Tracer
	// group is the real process group, which it shares with the process that was launched.
	pid, group int
	threads    []*Thread // see Thread.Exit for why the first always stays
	// openPath is the file that it has open as fileDescriptor, to be mapped.
	openPath string
	filtered bool
}

// Kill ends the process, unless it has ended, and waits until it is gone.
func (p *Process) Kill() {
	tr := p.tracer
	if i := slices.Index(tr.processes, p); i >= 0 {
		tr.processes = slices.Delete(tr.processes, i, i+1)
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
		// Linux reports the first thread's end only after the others'.
		for _, t := range slices.Backward(p.threads) {
			for !t.ended {
				t.wait()
			}
		}
	}
}

// wait returns the thread's next stop or its end. It takes the news of the whole group,
// since the end of a process is held back until that of its threads has been taken.
//
// The call is raw, because Go would hand the processor to another thread during an ordinary
// one. A tracee's timer stops it every few milliseconds, so Go's collector is not kept waiting.
func (t *Thread) wait() (status syscall.WaitStatus) {
	early := t.tracer.early
	status, known := early[t.tid]
	delete(early, t.tid)
	for !known {
		tid, _, errno := unix.RawSyscall6(unix.SYS_WAIT4, uintptr(-t.group), uintptr(unsafe.Pointer(&status)), unix.WALL, 0, 0, 0)
		switch {
		case errno == syscall.EINTR:
		case errno != 0:
			status, known = syscall.WaitStatus(syscall.SIGKILL), true
		case int(tid) == t.tid:
			known = true
		default:
			early[int(tid)] = status
		}
	}
	t.ended = !status.Stopped()
	return status
}
