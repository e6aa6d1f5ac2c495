package world

import (
	"context"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
	"github.com/dst/dst/internal/sim/simdisk"
	"github.com/dst/dst/internal/sim/simnet"
)

// A supervisor takes this long to restart a process that has failed.
const minRestartDelay, maxRestartDelay = time.Millisecond, 500 * time.Millisecond

// Host is a machine, its devices, and the program that it runs.
type Host struct {
	*kernel.Host
	Clock *simclock.Device
	// Boot is nil while the host is down.
	Boot *Boot
	// Down is woken when a boot ends.
	Down kernel.WaitList

	world *World
	nic   *simnet.Interface
	disk  *simdisk.Device
	main  func(*Boot) error
	boots int64

	// The host runs when it is wanted, no fault holds it down, and it is not
	// waiting to restart.
	wanted   bool
	holds    int
	restart  kernel.Timer
	restarts kernel.Rand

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
	b := h.newBoot()
	b.Proc.Go("main", func() { b.Exit(h.main(b)) })
}

// Exit ends the boot as if its function had returned err. A task of the boot
// must then end without doing anything else.
func (b *Boot) Exit(err error) {
	if b.Proc.Dead() {
		return
	}
	h, k := b.Host, b.Proc.Kernel
	why := "exit"
	switch {
	case b.stopping:
		why = "stopped"
		k.Arm(&h.restart, k.Now())
	case err != nil:
		k.Arm(&h.restart, k.After(h.restarts.Spread(minRestartDelay, maxRestartDelay)))
	default:
		h.wanted = false
	}
	if err != nil {
		why += ": " + err.Error()
	}
	h.end(why)
}

func (h *Host) end(why string) {
	if h.Boot == nil {
		return
	}
	b := h.Boot
	h.Boot = nil
	h.emit(kernel.KindDown, 0, why)
	b.Proc.Kill()
	h.Down.WakeAll()
}

func (h *Host) powerOff() {
	h.nic.PowerOff()
	h.end("power loss")
	h.disk.PowerOff()
}

// stop cancels the boot's context, and kills it if it outstays the grace period.
func (h *Host) stop(grace time.Duration) {
	b := h.Boot
	if b == nil {
		return
	}
	b.stopping = true
	b.ctx.Cancel(context.Canceled)
	k := h.world.Kernel
	deadline := k.Later(grace, func() {
		h.end("killed after its grace period")
		h.bootIfDue()
	})
	b.Proc.OnKill(func() { k.Disarm(deadline) })
}

func (h *Host) emit(kind kernel.Kind, a int64, text string) {
	h.world.Kernel.Emit(kernel.Event{Kind: kind, Host: h.ID, Peer: kernel.NoHost, A: a}, text)
}
