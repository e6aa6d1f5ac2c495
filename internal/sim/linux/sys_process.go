//go:build linux && (amd64 || arm64)

package linux

import (
	"encoding/binary"
	"fmt"
	"path"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
)

// The machine that every process sees.
const (
	kernelRelease  = "6.12.0"
	processors     = 4 // as runtime.NumCPU reports
	totalMemory    = 16 << 30
	freeMemory     = 12 << 30
	residentMemory = 32 << 20
)

// attributes are what a process can ask about itself. Most are zero until the program sets them.
type attributes struct {
	started     time.Duration // on the host's monotonic clock
	random      *kernel.Rand
	limits      map[int]unix.Rlimit
	name        string
	nice        int
	notDumpable bool
}

// maxName is the length at which Linux cuts a thread's name.
const maxName = 15

func (p *Process) commandName() string {
	name := p.attributes.name
	if name == "" {
		name = path.Base(p.executable)
	}
	return name[:min(len(name), maxName)]
}

func (p *Process) fillRandom(b []byte) {
	if p.attributes.random == nil {
		r := p.kernel.Stream("getrandom", p.proc.Host.Name).Split(uint64(p.boot.Number))
		if !p.IsFirst() {
			r = r.Split(uint64(p.pid))
		}
		p.attributes.random = &r
	}
	fill(b, p.attributes.random)
}

func fill(b []byte, r *kernel.Rand) {
	for len(b) > 0 {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], r.Uint64())
		b = b[copy(b, word[:]):]
	}
}

func sysGetrandom(c *call) (int, error) {
	if c.int(2)&^(unix.GRND_NONBLOCK|unix.GRND_RANDOM|unix.GRND_INSECURE) != 0 {
		return 0, syscall.EINVAL
	}
	b := c.output(0)
	c.fillRandom(b)
	return len(b), nil
}

func sysGetpid(c *call) (int, error) { return c.pid, nil }

func sysUname(c *call) (int, error) {
	machine := "x86_64"
	if runtime.GOARCH == "arm64" {
		machine = "aarch64"
	}
	u := required[unix.Utsname](c, 0)
	*u = unix.Utsname{}
	copy(u.Sysname[:], "Linux")
	copy(u.Nodename[:len(u.Nodename)-1], c.proc.Host.Name)
	copy(u.Release[:], kernelRelease)
	copy(u.Version[:], "#1 SMP")
	copy(u.Machine[:], machine)
	copy(u.Domainname[:], "(none)")
	return 0, nil
}

func sysSysinfo(c *call) (int, error) {
	*required[unix.Sysinfo_t](c, 0) = unix.Sysinfo_t{
		Uptime: int64(c.uptime() / time.Second), Totalram: totalMemory, Freeram: freeMemory, Procs: 1, Unit: 1,
	}
	return 0, nil
}

func sysGetrusage(c *call) (int, error) {
	switch c.int(0) {
	case unix.RUSAGE_SELF, unix.RUSAGE_THREAD:
		*required[unix.Rusage](c, 1) = unix.Rusage{Maxrss: residentMemory >> 10}
	case unix.RUSAGE_CHILDREN:
		*required[unix.Rusage](c, 1) = unix.Rusage{}
	default:
		return 0, syscall.EINVAL
	}
	return 0, nil
}

func (p *Process) limit(resource int) unix.Rlimit {
	if limit, set := p.attributes.limits[resource]; set {
		return limit
	}
	switch resource {
	case unix.RLIMIT_NOFILE:
		return unix.Rlimit{Cur: maxDescriptors, Max: maxDescriptors}
	case unix.RLIMIT_STACK:
		return unix.Rlimit{Cur: 8 << 20, Max: unix.RLIM_INFINITY}
	}
	return unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}
}

// exchangeLimit takes nil for either limit.
func (p *Process) exchangeLimit(resource int, next, last *unix.Rlimit) error {
	if resource < 0 || resource > unix.RLIMIT_RTTIME || next != nil && next.Cur > next.Max {
		return syscall.EINVAL
	}
	present := p.limit(resource)
	if next != nil {
		if p.attributes.limits == nil {
			p.attributes.limits = map[int]unix.Rlimit{}
		}
		p.attributes.limits[resource] = *next
	}
	if last != nil {
		*last = present
	}
	return nil
}

func sysGetrlimit(c *call) (int, error) {
	return 0, c.exchangeLimit(c.int(0), nil, required[unix.Rlimit](c, 1))
}

func sysSetrlimit(c *call) (int, error) {
	return 0, c.exchangeLimit(c.int(0), required[unix.Rlimit](c, 1), nil)
}

func sysPrlimit64(c *call) (int, error) {
	if pid := c.int(0); pid != 0 && pid != c.pid {
		return 0, syscall.ESRCH
	}
	return 0, c.exchangeLimit(c.int(1), optional[unix.Rlimit](c, 2), optional[unix.Rlimit](c, 3))
}

// sysGetpriority returns the kernel's form, which is never negative.
func sysGetpriority(c *call) (int, error) { return 20 - c.attributes.nice, nil }

func sysSetpriority(c *call) (int, error) {
	c.attributes.nice = min(max(c.int(2), -20), 19)
	return 0, nil
}

func sysSchedGetaffinity(c *call) (int, error) {
	const maskSize = 8
	if size := c.int(1); size < maskSize || size%maskSize != 0 {
		return 0, syscall.EINVAL
	}
	*required[uint64](c, 2) = 1<<processors - 1
	return maskSize, nil
}

func sysSchedGetparam(c *call) (int, error) {
	*required[int32](c, 1) = 0
	return 0, nil
}

func sysGetcpu(c *call) (int, error) {
	setOptional(c, 0, uint32(0)) // the processor
	setOptional(c, 1, uint32(0)) // its NUMA node
	return 0, nil
}

func sysPrctl(c *call) (int, error) {
	switch option := c.int(0); option {
	case unix.PR_SET_NAME:
		c.attributes.name = c.string(1)
	case unix.PR_GET_NAME:
		name := array[byte](c, 1, maxName+1)
		clear(name[copy(name, c.commandName()):])
	case unix.PR_SET_DUMPABLE:
		c.attributes.notDumpable = c.int(1) == 0
	case unix.PR_GET_DUMPABLE:
		if !c.attributes.notDumpable {
			return 1, nil
		}
	case unix.PR_SET_PDEATHSIG:
		c.parentDeathSignal = syscall.Signal(c.int(1))
	case unix.PR_CAPBSET_READ:
		if c.args[1] > unix.CAP_LAST_CAP {
			return 0, syscall.EINVAL
		}
		return 1, nil
	case unix.PR_GET_NO_NEW_PRIVS, unix.PR_GET_SECCOMP, unix.PR_GET_KEEPCAPS, unix.PR_GET_THP_DISABLE, unix.PR_GET_SECUREBITS,
		unix.PR_SET_NO_NEW_PRIVS, unix.PR_SET_THP_DISABLE, unix.PR_SET_TIMERSLACK, unix.PR_SET_KEEPCAPS, unix.PR_SET_PTRACER, unix.PR_SET_VMA:
	default:
		c.noteLack(fmt.Sprintf("prctl(%d)", option))
		return 0, syscall.EINVAL // as from a kernel that is older than the option
	}
	return 0, nil
}
