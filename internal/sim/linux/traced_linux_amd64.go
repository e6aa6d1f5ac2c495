package linux

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/ptrace"
	"github.com/dst/dst/internal/sim/simdisk"
)

// An executable runs in a real process that package ptrace traces. Each of its threads is a
// task, which lets the real thread run to its next system call and then serves that call.

// tracer is nil until a run starts its first executable.
type tracer = *ptrace.Tracer

// tracedTable lists the calls that only an executable makes, or that differ for one. The
// real kernel serves those that touch only its own memory and signal mask.
func tracedTable() []row {
	return []row{
		// Threads and programs.
		{"clone", onThread(sysClone), "no namespaces; only threads share descriptors"},
		{"fork", onThread(sysFork), ""},
		{"vfork", onThread(sysVfork), ""},
		{"execve", inWorkingDir(sysExecveat, 3), ""},
		{"execveat", sysExecveat, ""},
		{"exit", onThread(sysExit), ""},
		{"gettid", onThread(sysGettid), ""},
		{"set_tid_address", onThread(sysSetTidAddress), ""},
		{"futex", onThread(sysFutex), "no priority inheritance; a robust mutex does not outlive its owner"},

		// Signals.
		{"rt_sigaction", onThread(sysTracedSigaction), "real-time signals are not queued"},
		{"rt_sigpending", onThread(sysSigpending), ""},
		{"rt_sigsuspend", sysSigsuspend, ""},
		{"rt_sigtimedwait", onThread(sysSigtimedwait), ""},
		{"pause", sysPause, ""},
		{"signalfd4", onThread(sysSignalfd4), "gives the signals of the process that made it"},
		{"alarm", onThread(sysAlarm), ""},
		{"setitimer", onThread(sysSetitimer), "timers of processor time never expire"},
		{"getitimer", onThread(sysGetitimer), ""},

		// Memory that is shared, or is a file's.
		{"mmap", onThread(sysTracedMmap), "no huge pages"},
		{"munmap", onThread(sysTracedMunmap), ""},
		{"msync", onThread(sysTracedMsync), ""},
		{"mremap", onThread(sysTracedMremap), ""},
		{"shmget", sysShmget, "no permissions; a segment ends with its boot"},
		{"shmat", onThread(sysShmat), ""},
		{"shmdt", onThread(sysShmdt), ""},
		{"shmctl", sysShmctl, "only IPC_STAT and IPC_RMID"},
	}
}

func onThread(serve func(*call, *thread) (int, error)) handler {
	return func(c *call) (int, error) { return serve(c, c.thread.(*thread)) }
}

// image is what a process keeps for the executable that it runs. Exec replaces it.
type image struct {
	process *Process
	real    *ptrace.Process
	threads []*thread
	signalState
}

func (m *image) hasThread(id int) bool {
	return slices.ContainsFunc(m.threads, func(t *thread) bool { return t.id == id })
}

func (m *image) memoryMap() (text string) {
	m.process.kernel.Real(func() { text = m.real.MemoryMap() })
	return text
}

// newImage ties a real process to p's present kernel.Proc, and starts its first thread.
func newImage(p *Process, proc *kernel.Proc, first *ptrace.Thread, signals signalState) *image {
	m := &image{process: p, real: first.Process, signalState: signals}
	m.alarm = &intervalTimer{system: p.system, expire: func(uint64) { p.post(signalInfo{signal: syscall.SIGALRM, code: fromKernel}) }}
	proc.OnKill(func() {
		m.alarm.set(0, 0)
		p.kernel.Real(m.real.Kill)
	})
	m.startThread(proc, p.pid, first)
	return m
}

// launch is exec for an executable. Each program gets a new real process, so that it does
// not matter what the old one was, or how many threads it had.
func (c *call) launch(f *simdisk.File, args, environ []string) error {
	program := ptrace.Program{Path: f.InstalledAt(), Args: args, Environ: environ, UID: c.config.User.UID, GID: c.config.User.GID}
	c.fillRandom(program.Random[:])
	if program.Path == "" {
		if err := f.Map(c.newMemfd); err != nil {
			return c.lacksMemory(uintptr(f.Peek().Size), err)
		}
		defer f.Unmap()
		program.Path = f.Mirror().(*memfd).path()
	} else if !slices.Contains(c.Executables, program.Path) {
		c.Executables = append(c.Executables, program.Path)
	}
	var inherited signalState
	old, wasTraced := c.thread.(*thread)
	if wasTraced {
		inherited, program.Ignored = old.image.acrossExec()
		program.Blocked = old.mask()
	}
	first, err := c.launchReally(program)
	if err != nil {
		return err
	}
	proc := c.boot.Proc.Spawn()
	m := newImage(c.Process, proc, first, inherited)
	if wasTraced {
		m.alarm.set(old.image.alarm.left(), old.image.alarm.period)
	}
	c.enterProgram(proc, f.Path(), args, environ, m)
	return nil
}

func (c *call) launchReally(program ptrace.Program) (first *ptrace.Thread, err error) {
	k := c.kernel
	k.Real(func() {
		err = c.startTracer()
		if err == nil {
			first, err = c.tracer.Launch(program)
		}
	})
	// The program is to blame for these errors, and gets them. Any other is the real machine's
	// fault, and fails the run.
	programErrors := []error{nil, syscall.ENOEXEC, syscall.ENOENT, syscall.E2BIG, syscall.EINVAL}
	if !slices.Contains(programErrors, err) {
		message := fmt.Sprintf("%s cannot trace %s: %v", c.boot.Host.Name, program.Path, err)
		if errors.Is(err, ptrace.ErrForbidden) {
			message += "\nIn Docker, run with --security-opt seccomp=unconfined. On the host, kernel.yama.ptrace_scope must be 0 or 1. " +
				"The test binary must not itself be traced, as by strace -f."
		}
		k.Fail(kernel.PropertyNotSimulated, message)
		k.Exit()
	}
	return first, err
}

// startTracer locks the rest of the run to the present real thread, as ptrace demands. In native
// mode that lock passes from each task to the next.
func (s *system) startTracer() (err error) {
	if s.tracer != nil {
		return nil
	}
	runtime.LockOSThread()
	s.tracer, err = ptrace.NewTracer()
	s.kernel.AtEnd(func() {
		s.kernel.Real(func() {
			if s.tracer != nil {
				s.tracer.Close()
			}
			runtime.UnlockOSThread()
		})
	})
	return err
}

func sysExecveat(c *call) (int, error) {
	at, err := c.path(0, c.int(4))
	if err != nil {
		return 0, err
	}
	return 0, c.replaceProgram(at, c.strings(c.args[2]), c.strings(c.args[3]))
}

// strings copies an array of pointers to strings, such as argv, which ends with nil.
func (c *call) strings(at uintptr) (all []string) {
	for ; at != 0; at += 8 {
		next := *(*uintptr)(c.borrow(at, 8))
		if next == 0 {
			break
		}
		all = append(all, c.copyString(next))
	}
	return all
}
