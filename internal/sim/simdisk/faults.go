package simdisk

import (
	"slices"
	"syscall"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

var (
	settingNames     = kernel.RegisterSetting("disk.names")
	settingPowerLoss = kernel.RegisterSetting("disk.power-loss")
	settingSectors   = kernel.RegisterSetting("disk.sectors")
	settingSync      = kernel.RegisterSetting("disk.sync")
	settingWaits     = kernel.RegisterSetting("disk.waits")
)

func site(name string, rate float64) *kernel.Site {
	return kernel.Register(kernel.Site{Name: name, Device: true, Rate: rate})
}

func optInSite(name string, rate float64) *kernel.Site {
	return kernel.Register(kernel.Site{Name: name, Device: true, Rate: rate, OptIn: true})
}

func probe(name string) *kernel.Site {
	return kernel.Register(kernel.Site{Name: name, Device: true, Probe: true})
}

var (
	readErrorSite     = site("disk/read-error", 1.0/16)
	writeErrorSite    = site("disk/write-error", 1.0/64)
	shortWriteSite    = site("disk/short-write", 1.0/64)
	noSpaceSite       = site("disk/no-space", 1.0/64)
	syncErrorSite     = site("disk/sync-error", 1.0/32)
	metadataErrorSite = site("disk/metadata-error", 1.0/8)
	stallSite         = site("disk/slow-sync", 1.0/32)
	bitRotSite        = optInSite("disk/bit-rot", 1.0/4)
	misdirectSite     = optInSite("disk/misdirected-write", 1.0/16)

	droppedDirty = probe("disk/failed-sync-dropped-pages")
)

// maxCalmBits keeps the calm after a fault within an int on any machine.
const maxCalmBits = 30

type faults struct {
	read, write, shortWrite, noSpace, sync, metadata *kernel.Trigger
	stall, bitRot, misdirect                         *kernel.Trigger

	detail kernel.Rand // sizes the fault that last fired
	fired  int
	calm   int // opportunities still to be passed over
}

func newFaults(k *kernel.Kernel, h *kernel.Host) faults {
	on := func(s *kernel.Site) *kernel.Trigger { return k.Trigger(s, h, nil) }
	return faults{
		read: on(readErrorSite), write: on(writeErrorSite), shortWrite: on(shortWriteSite),
		noSpace: on(noSpaceSite), sync: on(syncErrorSite), metadata: on(metadataErrorSite),
		stall: on(stallSite), bitRot: on(bitRotSite), misdirect: on(misdirectSite),
	}
}

// fails reports whether the fault of t happens now. T is nil if its site is off, but the call
// still counts towards the end of a calm. Otherwise a replay, in which a site that never fired
// has a trigger all the same, would count differently.
func (d *Device) fails(t *kernel.Trigger) bool {
	return (t != nil || d.faults.calm > 0) && d.fire(t)
}

// fire follows each fault with a calm: a number of calls that cannot fail, which tends to double
// each time. So a program that makes few calls still meets faults, and one that needs many calls
// in a row to succeed gets them in the end.
func (d *Device) fire(t *kernel.Trigger) bool {
	f := &d.faults
	if !d.inTask() {
		return false
	}
	if f.calm > 0 {
		f.calm--
		return false
	}
	if !t.Fire() {
		return false
	}
	f.fired++
	f.detail = t.Detail()
	f.calm = f.detail.IntN(1 << min(f.fired, maxCalmBits))
	return true
}

// metadataError is the fault of a call that changes a name or a length.
func (d *Device) metadataError(verb string, at slot) error {
	if d.failsCall(d.faults.metadata, verb, at) {
		return d.inject(syscall.EIO)
	}
	return nil
}

// maybeStall holds up the whole disk for a while, as a busy controller does.
func (d *Device) maybeStall() {
	if t := d.faults.stall; t.Fire() {
		r := t.Detail()
		d.Stall()
		d.kernel.Later(r.Spread(10*time.Millisecond, 2*time.Second), d.Unstall)
	}
}

// rot flips one bit, for good.
func (d *Device) rot(n *inode, off int64) {
	d.collectStores(n, off, off+1)
	d.flip(n, off, d.faults.detail.IntN(8))
	d.emit(didDamage, n, off, d.sayf("a bit of %s flipped at %d", n, off))
}

// misdirect sends a write to earlier sectors of its file. The page cache hides
// for a while that the right ones were never written.
func (d *Device) misdirect(n *inode, ch change) {
	r := &d.faults.detail
	wrong := ch.off - SectorSize*int64(1+r.IntN(int(ch.off/SectorSize)))
	d.apply(n, change{off: max(ch.end(), n.data.size)})
	d.apply(n, change{off: wrong, data: ch.data})
	d.keepInCache(n, []change{{off: ch.off, data: slices.Clone(ch.data)}}, r)
	n.mirrorChange(ch)
	d.emit(didDamage, n, wrong, d.sayf("a write to %s at %d landed at %d", n, ch.off, wrong))
}
