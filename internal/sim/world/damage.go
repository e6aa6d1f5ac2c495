package world

import (
	"fmt"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// damage makes a fault that harms stored data. It kills the host's program first, which
// finds the damage at its next boot. A running program would mostly read from the page
// cache, and not notice.
func damage(strike func(*Host, kernel.Damage)) applyFunc {
	return each(func(h *Host, f kernel.Fault) func() {
		if k := h.world.Kernel; h.Boot != nil {
			h.kill("killed, and its disk damaged")
			k.Arm(&h.restart, k.After(h.restartDelay()))
		}
		strike(h, f.Damage)
		h.Damage = append(h.Damage, f)
		return nil
	})
}

// fitDamage reports false for damage to a file that is not there. Shrinking makes files
// shorter, so an offset beyond the end wraps around, and f is changed to say so.
func (w *World) fitDamage(f *kernel.Fault) bool {
	if !kinds[f.Kind].OfFile {
		return true
	}
	hosts := w.lookUp(f.Hosts)
	if len(hosts) != 1 {
		return false
	}
	size, exists := hosts[0].disk.FileSize(f.File)
	if size == 0 {
		return exists && f.Kind == FileLoss
	}
	f.Offset %= size
	return true
}

func damageStory(f kernel.Fault) string {
	switch f.Kind {
	case BitFlip:
		return fmt.Sprintf("bit %d of byte %d of %s", f.Bit, f.Offset, f.File)
	case FileCut:
		return fmt.Sprintf("%s, to %d bytes", f.File, f.Offset)
	}
	return f.File
}

// The delay before a restart doubles up to about four minutes on a damaged disk. Any other host
// must recover once faults stop, so its delay stays within four seconds.
const damagedDoublings, otherDoublings = 9, 3

// restartDelay is how long a supervisor takes to restart the host. It backs off from a damaged
// host or an executable that keeps refusing to start, whose boots would otherwise fill the run.
func (h *Host) restartDelay() time.Duration {
	switch n := h.exits.refusals - enoughFalseStarts; {
	case n < 0:
		return h.restarts.Spread(minRestartDelay, maxRestartDelay)
	case len(h.Damage) > 0:
		return maxRestartDelay << min(n, damagedDoublings)
	default:
		return maxRestartDelay << min(n, otherDoublings)
	}
}
