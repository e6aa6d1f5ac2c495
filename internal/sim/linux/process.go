//go:build linux && (amd64 || arm64)

package linux

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
	"github.com/dst/dst/internal/sim/world"
)

// Config is how a process starts.
type Config struct {
	// GoProgram is the path at which the program seems to lie, if it is in the test binary.
	GoProgram string
	// Args begins with the program's name.
	Args []string
	// Environ holds "KEY=value" pairs.
	Environ []string
	// Dir is the working directory, as an absolute path. The default is the root.
	Dir string
	// User is whom it runs as.
	User world.User
}

// Process is what the operating system keeps about one process.
type Process struct {
	*system
	// proc holds its threads, each of which is a task.
	proc   *kernel.Proc
	pid    int
	config Config
	// executable is the path of its program, and traced is nil if that is a Go program in the test
	// binary.
	executable string
	traced     tracedProgram
	family

	descriptors descriptorTable
	// inUse holds the files that its calls keep open while they take time.
	inUse      []file
	idleCalls  *call
	signals    signalTable
	attributes attributes

	diskUser     *simdisk.Client // see files
	addressSpace *addressSpace
}

// Config returns how the process's present program was started.
func (p *Process) Config() Config { return p.config }

// Proc returns the kernel's record of the process, which holds its tasks.
func (p *Process) Proc() *kernel.Proc { return p.proc }

// call is a system call in progress.
type call struct {
	*Process
	number uintptr
	args   [6]uintptr
	stack  Stack
	// thread is nil for the call of a Go program.
	thread tracedThread
	copies

	badAddress bool   // the handler is being unwound, to answer EFAULT
	scratch    []byte // see buffer
	nextIdle   *call
}

// Serve makes a system call whose arguments may point into the given stack.
func (p *Process) Serve(number uintptr, args *[6]uintptr, stack Stack) (result uintptr, errno syscall.Errno) {
	const failed = ^uintptr(0)
	if p.proc.Dead() {
		return failed, syscall.EBADF
	}
	p.kernel.Poll() // Any call may be one that a loop repeats until something changes.
	c := p.idleCalls
	if c == nil {
		c = &call{Process: p}
	}
	p.idleCalls = c.nextIdle
	c.number, c.args, c.stack = number, *args, stack
	n, err := c.dispatch(&handlers)
	result = uintptr(n)
	if err != nil {
		result, errno = failed, c.errnoOf(err)
	}
	c.nextIdle, p.idleCalls = p.idleCalls, c
	return result, errno
}

func (c *call) dispatch(handlers *[len(names)]handler) (n int, err error) {
	if c.number >= uintptr(len(handlers)) || handlers[c.number] == nil {
		return 0, c.unserved("")
	}
	defer func() {
		if c.badAddress {
			_ = recover()
			c.badAddress, err = false, syscall.EFAULT
		}
	}()
	return handlers[c.number](c)
}

func (c *call) errnoOf(err error) syscall.Errno {
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // The usual case, without reflection.
		return errno
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		c.kernel.FailHere(kernel.PropertySimulator, fmt.Sprintf("the system call %s failed without an errno: %v", c.name(), err))
		c.kernel.Exit()
	}
	return errno
}

func (c *call) name() string { return CallName(c.number) }

// CallName returns the name of a system call, as in its manual page.
func CallName(number uintptr) string {
	if number < uintptr(len(names)) && names[number] != "" {
		return names[number]
	}
	return fmt.Sprintf("number %d", number)
}

// unserved fails the run, and does not return. If only some uses of the call are
// not served, the format says which this is, as in "with command %d".
func (c *call) unserved(format string, args ...any) error {
	what := "made the system call " + c.name()
	if format != "" {
		what += " " + fmt.Sprintf(format, args...)
	}
	c.Refuse(what)
	return syscall.ENOSYS
}

// Refuse fails the run because the calling task did what is not simulated, and
// does not return.
func (p *Process) Refuse(what string) {
	if p.traced != nil {
		what += " in " + p.executable
	}
	p.kernel.FailHere(kernel.PropertyNotSimulated, fmt.Sprintf("%s %s, which the simulator does not provide", p.proc.Host.Name, what))
	p.kernel.Exit()
}
