package world

import (
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
	"github.com/dst/dst/internal/sim/simdisk"
	"github.com/dst/dst/internal/sim/simnet"
)

// Program is what a host runs.
type Program struct {
	// Prepare, if set, is called as each boot begins, before any of its tasks runs.
	Prepare func(*Boot)
	Main    func(*Boot) error
}

// Host is a machine, its devices, and the program that it runs.
type Host struct {
	*kernel.Host
	Clock *simclock.Device
	// Program is what the next boot runs.
	Program Program
	// Boot is nil while the host is down.
	Boot *Boot
	// Down is woken when a boot ends.
	Down kernel.WaitList
	// Output is what the host's boots have written to Stdout and Stderr.
	Output Output
	// RestartAfterIOErrors makes a crash of a panic or an exit that follows an
	// injected disk error in the same boot.
	RestartAfterIOErrors bool
	// Damage lists the faults that have harmed its files. After one it may refuse to run.
	Damage []kernel.Fault
	// ExpectsAssertion, if set, says which of its programs' own assertions may fail.
	ExpectsAssertion func(text string) bool

	world *World
	nic   *simnet.Interface
	disk  *simdisk.Device

	boots, powerLosses int64
	added              time.Duration
	stepped            bool

	// The host runs when it is wanted, no fault holds it down, and it is not
	// waiting to restart.
	wanted   bool
	holds    int
	restart  kernel.Timer
	restarts kernel.Rand

	exits exits
	ended []endedBoot
	drift time.Duration
}

// NIC is the host's network interface.
func (h *Host) NIC() *simnet.Interface { return h.nic }

// Disk is the host's disk.
func (h *Host) Disk() *simdisk.Device { return h.disk }

// Start boots the host if it is down, as soon as no fault holds it.
func (h *Host) Start() {
	h.wanted = true
	h.world.Kernel.Disarm(&h.restart)
	h.bootIfDue()
}

// KeepDown keeps the host from booting again until Start.
func (h *Host) KeepDown() { h.wanted = false }

func (h *Host) bootIfDue() {
	if h.Boot != nil || !h.wanted || h.holds > 0 || h.restart.Armed() {
		return
	}
	b, program := h.newBoot(), h.Program
	b.Proc.OnPanic = b.panicked
	if program.Prepare != nil {
		program.Prepare(b)
	}
	if deliver := b.Signal; deliver != nil {
		b.Signal = func(signal syscall.Signal) {
			h.world.signalled = true
			deliver(signal)
		}
	}
	b.Proc.Go("main", func() {
		h.stepped = true
		err := program.Main(b)
		b.checkLeaks()
		b.Return(err)
	})
}

// PowerLosses counts how often the whole machine has gone down.
func (h *Host) PowerLosses() int64 { return h.powerLosses }

func (h *Host) powerOff() {
	h.powerLosses++
	h.nic.PowerOff()
	h.end(Exit{Status: signalled, PowerLoss: true}, "power loss")
	h.disk.PowerOff()
}

// stop cancels the boot's context or sends it SIGTERM, and kills it if it
// outstays the grace period.
func (h *Host) stop(grace time.Duration) {
	b := h.Boot
	if b == nil {
		return
	}
	b.stopping = true
	b.Cancel()
	if b.Signal != nil {
		b.Signal(syscall.SIGTERM)
	}
	k := h.world.Kernel
	if b.returned {
		return
	}
	deadline := k.Later(grace, func() {
		h.kill("killed after its grace period")
		h.bootIfDue()
	})
	b.stopDeadline = deadline
	b.Proc.OnKill(func() { k.Disarm(deadline) })
}

func (h *Host) emit(kind kernel.Kind, a int64, text string) {
	h.world.Kernel.EmitLandmark(kernel.Event{Kind: kind, Host: h.ID, Peer: kernel.NoHost, A: a}, text, kernel.Detail{})
}
