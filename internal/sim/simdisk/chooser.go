package simdisk

import "github.com/dst/dst/internal/sim/kernel"

// Chooser takes the seed's place in deciding which calls fail. Its functions are
// given the name of a fault, what the call does, and the name of its file.
type Chooser struct {
	// Fails is asked before the call has any effect.
	Fails func(fault, verb, file string) bool
	// Failed is told of each call that does fail.
	Failed func(fault, verb, file string)
}

// diskFull is the name of the fault that calls Fill.
const diskFull = "disk-full"

// Choose hands the sites that fail calls over to c.
func (d *Device) Choose(c *Chooser) {
	d.format()
	d.chooser = c
	on := func(s *kernel.Site) *kernel.Trigger { return d.kernel.AskedTrigger(s, d.host) }
	f := &d.faults
	f.read, f.write, f.shortWrite = on(readErrorSite), on(writeErrorSite), on(shortWriteSite)
	f.noSpace, f.sync, f.metadata = on(noSpaceSite), on(syncErrorSite), on(metadataErrorSite)
}

// failsCall reports whether the fault of t gives the present call an error, and records it if
// so.
func (d *Device) failsCall(t *kernel.Trigger, verb string, at slot) bool {
	fails := d.decide(t, verb, at)
	if fails {
		d.noteRefusal(t.Name(), verb, at)
	}
	return fails
}

func (d *Device) decide(t *kernel.Trigger, verb string, at slot) bool {
	if d.chooser == nil {
		return d.fails(t)
	}
	file := at.String()
	if !d.inTask() || !t.FireIf(d.chooser.Fails(t.Name(), verb, file)) {
		return false
	}
	d.faults.detail = t.Detail()
	d.chooser.Failed(t.Name(), verb, file)
	return true
}

// isFull reports whether a call that needs room meets a full disk.
func (d *Device) isFull(verb string, at slot) bool {
	if d.fills == 0 {
		return false
	}
	d.noteRefusal(diskFull, verb, at)
	if d.chooser != nil {
		d.chooser.Failed(diskFull, verb, at.String())
	}
	return true
}

// writeVerb names a write for a Chooser. It is an append if every byte of it needs new room.
func (n *inode) writeVerb(off int64) string {
	if off >= max(n.data.size, n.reserved) {
		return "append"
	}
	return "write"
}
