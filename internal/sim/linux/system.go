//go:build linux && (amd64 || arm64)

package linux

import (
	"slices"
	"syscall"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
	"github.com/dst/dst/internal/sim/simdisk"
	"github.com/dst/dst/internal/sim/simnet"
	"github.com/dst/dst/internal/sim/world"
)

// system is the operating system of one boot: all that its processes share.
//
// When the boot ends, its files are not released one by one. Whatever must end with it
// does so through the OnKill of the boot's first process.
type system struct {
	*Platform
	kernel *kernel.Kernel
	boot   *world.Boot
	clock  *simclock.Device
	nic    *simnet.Interface
	disk   *simdisk.Device

	// goProgram is the path at which the boot's Go program seems to lie, if it has one.
	goProgram string
	// processes includes those that have ended, until their parents have waited for them.
	processes []*Process
	lastID    int // of a process or a thread

	unixSockets unixSpace
	sharedMemory
	namedPipes map[int64]*pipe // those that are open, by inode
}

// Platform is what the systems of one run share.
type Platform struct {
	// StartGo starts the boot's Go program in a process that has no tasks yet.
	StartGo func(*Process)
	// BeforeCall is called by an executable's thread before each of its system calls. It
	// may wait. File is the one on the disk that the call is about, or "".
	BeforeCall func(purpose Purpose, file string)

	// Lacked lists the calls that were answered with ENOSYS, and Executables the real files
	// that were run.
	Lacked, Executables []string

	tracer tracer
}

// New starts the operating system of b, and returns its first process, with descriptors
// 0 to 2 open.
func New(b *world.Boot, platform *Platform, config Config) *Process {
	s := &system{
		Platform: platform, kernel: b.Proc.Kernel, boot: b, goProgram: config.GoProgram,
		clock: b.Host.Clock, nic: b.Host.NIC(), disk: b.Host.Disk(), namedPipes: map[int64]*pipe{},
	}
	p := &Process{system: s, proc: b.Proc, pid: s.firstPID(), config: config, executable: s.goProgram, addressSpace: newAddressSpace()}
	p.group, p.session = p.pid, p.pid
	s.lastID, s.processes = p.pid, []*Process{p}
	p.openStandardFiles()
	p.attributes.started = p.clock.Monotonic()
	return p
}

func (s *system) newID() int {
	s.lastID++
	return s.lastID
}

// lacking answers ENOSYS, as an older kernel does, to a call that programs can do without.
func lacking(c *call) (int, error) {
	c.noteLack(c.name())
	return 0, syscall.ENOSYS
}

func (p *Platform) noteLack(call string) {
	if !slices.Contains(p.Lacked, call) {
		p.Lacked = append(p.Lacked, call)
	}
}

// firstPID differs between hosts and between boots, as it usually does on real machines. A
// program can then tell its own lock file from one that an earlier boot has left.
func (s *system) firstPID() int {
	const first, span = 1000, 1<<22 - 1000
	return first + (int(s.boot.Host.ID)*1000+int(s.boot.Number))%span
}
