package ptrace

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Program is a real executable, and all that it can learn of how it was started.
type Program struct {
	Path          string
	Args, Environ []string
	UID, GID      uint32
	// Random is what the kernel gives a new program as AT_RANDOM.
	Random [16]byte
	// Blocked and Ignored are sets of signals, with bit n-1 for signal n.
	Blocked, Ignored uint64
}

// ErrForbidden says that this machine does not let a program be traced.
var ErrForbidden = errors.New("this machine does not allow it")

func forbidden(what string, cause error) error {
	return fmt.Errorf("%s: %w (%w)", what, ErrForbidden, cause)
}

// A new tracee has its program and the shared page at these descriptors. The first is used
// again for each file that is mapped. Its own descriptors are not real, so it cannot reach them.
const fileDescriptor, pageDescriptor = 0, 1

// Launch starts a program, and returns it before its first instruction.
func (tr *Tracer) Launch(program Program) (*Thread, error) {
	pid, err := tr.forkExec(program)
	if err != nil {
		return nil, err
	}
	t := tr.adopt(&Process{tracer: tr, pid: pid, group: pid}, pid)
	if t.ended {
		// A seccomp filter may kill the child for asking to be traced. It would then kill this
		// process too, at its first request.
		t.Kill()
		return nil, forbidden("ptrace", errors.New("the child was killed as it started"))
	}
	err = unix.PtraceSetOptions(pid, unix.PTRACE_O_EXITKILL|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACESECCOMP|
		unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACEFORK)
	if err == nil {
		err = t.prepare(program)
	}
	if err != nil {
		t.Kill()
		return nil, err
	}
	return t, nil
}

// adopt takes on a thread that the kernel has begun to trace.
func (tr *Tracer) adopt(p *Process, tid int) *Thread {
	t := &Thread{Process: p, tid: tid}
	if p.pid == tid {
		tr.processes = append(tr.processes, p)
	}
	p.threads = append(p.threads, t)
	t.wait()
	if !t.ended {
		t.readRegisters()
	}
	return t
}

const (
	noRandomAddresses = 0x40000 // ADDR_NO_RANDOMIZE
	// stackLimit is every tracee's, since the limit decides where its memory lies.
	stackLimit = 8 << 20
)

func (tr *Tracer) forkExec(program Program) (pid int, err error) {
	file, err := os.Open(program.Path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	persona, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, noRandomAddresses, 0, 0)
	if errno != 0 {
		return 0, forbidden("turning off random addresses", errno)
	}
	defer unix.RawSyscall(unix.SYS_PERSONALITY, persona, 0, 0) //nolint:errcheck // It has just worked.
	var stack unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_STACK, &stack) == nil && stack.Cur != stackLimit {
		_ = unix.Setrlimit(unix.RLIMIT_STACK, &unix.Rlimit{Cur: min(stackLimit, stack.Max), Max: stack.Max})
		defer unix.Setrlimit(unix.RLIMIT_STACK, &stack) //nolint:errcheck // It is what it was.
	}
	// The path is copied to the program's stack, so it must be the same wherever the file lies.
	pid, err = syscall.ForkExec(fmt.Sprint("/proc/self/fd/", fileDescriptor), program.Args, &syscall.ProcAttr{
		Dir: "/", Env: program.Environ, Files: []uintptr{file.Fd(), uintptr(tr.page.descriptor)},
		Sys: &syscall.SysProcAttr{Ptrace: true, Setsid: true, Pdeathsig: syscall.SIGKILL},
	})
	if errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.ENOSYS) {
		err = forbidden("ptrace", err)
	}
	return pid, err
}

// prepare takes from a new tracee all that could differ between runs, and confines it.
func (t *Thread) prepare(program Program) error {
	page := t.tracer.page
	if err := errors.Join(t.mapPage(), t.rewriteAuxiliaryVector(program)); err != nil {
		return err
	}
	_ = unix.Prlimit(t.pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil) // Lowering a limit cannot fail.
	t.setMask(program.Blocked)
	for signal := 1; signal <= 64; signal++ {
		// A program inherits the signals that its parent ignores.
		wanted := Action{Handler: program.Ignored >> (signal - 1) & 1}
		if inherited := ownAction(signal, nil).Handler == IgnoreHandler; inherited != (wanted.Handler == IgnoreHandler) {
			_, _ = t.Real(unix.SYS_RT_SIGACTION, uintptr(signal), lend(page, wanted), 0, 8)
		}
	}
	_, counter := t.Real(unix.SYS_PRCTL, unix.PR_SET_TSC, unix.PR_TSC_SIGSEGV)
	_, privileges := t.Real(unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	timer := t.startTimer()
	// Without the flag, some kernels slow a filtered process down against side channels.
	_, filter := t.Real(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, page.lendFilter())
	t.filtered = true
	if err := errors.Join(counter, privileges, timer, filter); err != nil {
		return forbidden("confining it with seccomp", err)
	}
	return nil
}

// mapPage makes the first real call. The tracee has no code of ours yet, so its own first
// instruction is replaced for a moment.
func (t *Thread) mapPage() error {
	at, original := uintptr(t.registers.Rip), make([]byte, 2)
	if _, err := unix.PtracePeekText(t.tid, at, original); err != nil {
		return err
	}
	_, poked := unix.PtracePokeText(t.tid, at, syscallInstruction[:])
	_, mapped := t.realAt(at, unix.SYS_MMAP, pageAddress, pageBytes, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC,
		unix.MAP_SHARED|unix.MAP_FIXED_NOREPLACE, pageDescriptor)
	_, restored := unix.PtracePokeText(t.tid, at, original)
	return errors.Join(poked, mapped, restored)
}

// The entries of the auxiliary vector, by which the kernel tells a program about itself.
const (
	atUID, atEUID, atGID, atEGID = 11, 12, 13, 14
	atSecure, atRandom           = 23, 25
	atFileName, atVDSO           = 31, 33
)

func (t *Thread) rewriteAuxiliaryVector(program Program) error {
	// The stack holds the count of arguments, the arguments and a nil, the environment and a
	// nil, and then the vector. Strings follow it, so reading too far is safe.
	top := uintptr(t.registers.Rsp)
	var name uint64
	var vector [32][2]uint64
	at := top + 8*uintptr(1+len(program.Args)+1+len(program.Environ)+1)
	// The name is written back only to learn, at this first use, whether both calls are allowed.
	if t.Read(top+8, bytesOf(&name)) == 0 || t.Write(top+8, bytesOf(&name)) == 0 {
		return forbidden("process_vm_readv and process_vm_writev", errors.New("its memory is out of reach"))
	}
	t.Read(at, bytesOf(&vector))
	for i := 0; i < len(vector) && vector[i][0] != 0; i++ {
		switch value := &vector[i][1]; vector[i][0] {
		case atUID, atEUID:
			*value = uint64(program.UID)
		case atGID, atEGID:
			*value = uint64(program.GID)
		case atSecure:
			*value = 0
		case atFileName:
			*value = name
		case atRandom:
			t.Write(uintptr(*value), program.Random[:])
		case atVDSO:
			if err := t.divertVDSO(uintptr(*value)); err != nil {
				return err
			}
		}
		t.Write(at+16*uintptr(i), bytesOf(&vector[i]))
	}
	return nil
}
