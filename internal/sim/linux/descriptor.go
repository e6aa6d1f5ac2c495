//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/overlay/abi"
)

const (
	// FirstDescriptor is the lowest after the standard three. Real descriptors
	// stay below it, so one that leaves the simulation names no real file.
	FirstDescriptor = abi.FirstDescriptor
	// MaxDescriptors is how many a process may have open. Beyond it lies EMFILE.
	MaxDescriptors = 1 << 16

	standardDescriptors = 3
)

type descriptor struct {
	file        file // nil if the number is free
	closeOnExec bool
	tracked     *kernel.Resource
}

// descriptorTable holds descriptors 0 to 2, and then those from FirstDescriptor.
type descriptorTable struct {
	slots []descriptor
	// firstFree is a slot, after the standard ones, below which none is free.
	firstFree int
}

// slotOf returns -1 for a number that no descriptor can have.
func slotOf(fd int) int {
	switch {
	case 0 <= fd && fd < standardDescriptors:
		return fd
	case FirstDescriptor <= fd && fd < FirstDescriptor+MaxDescriptors:
		return fd - FirstDescriptor + standardDescriptors
	}
	return -1
}

func numberOf(slot int) int {
	if slot < standardDescriptors {
		return slot
	}
	return slot - standardDescriptors + FirstDescriptor
}

// find returns nil unless fd is open. The result is good until the table grows.
func (t *descriptorTable) find(fd int) *descriptor {
	if slot := slotOf(fd); slot >= 0 && slot < len(t.slots) && t.slots[slot].file != nil {
		return &t.slots[slot]
	}
	return nil
}

// Has reports whether fd is open.
func (p *Process) Has(fd int) bool { return p.descriptors.find(fd) != nil }

// lookUp returns the file that fd refers to.
func (p *Process) lookUp(fd int) (file, error) {
	d := p.descriptors.find(fd)
	if d == nil {
		return nil, syscall.EBADF
	}
	d.file.common().uses++
	return d.file, nil
}

// file returns the file whose descriptor is argument i.
func (c *call) file(i int) (file, error) { return c.lookUp(c.int(i)) }

// install gives a new file the lowest free descriptor. If there is none, it
// releases the file.
func (c *call) install(f file, closeOnExec bool) (fd int, err error) {
	return c.installFrom(FirstDescriptor, f, closeOnExec)
}

func (c *call) installFrom(lowest int, f file, closeOnExec bool) (fd int, err error) {
	t := &c.descriptors
	for t.firstFree < len(t.slots) && t.slots[t.firstFree].file != nil {
		t.firstFree++
	}
	slot := max(t.firstFree, slotOf(lowest))
	for slot < len(t.slots) && t.slots[slot].file != nil {
		slot++
	}
	if fd = numberOf(slot); slotOf(fd) < 0 {
		hold(f)
		_ = c.drop(f) // EMFILE is the error to report.
		return 0, syscall.EMFILE
	}
	c.installAt(fd, f, closeOnExec)
	return fd, nil
}

// installAt makes fd, which is free, refer to f.
func (p *Process) installAt(fd int, f file, closeOnExec bool) {
	t, slot := &p.descriptors, slotOf(fd)
	if missing := slot + 1 - len(t.slots); missing > 0 {
		t.slots = append(t.slots, make([]descriptor, missing)...)
	}
	hold(f)
	t.slots[slot] = descriptor{file: f, closeOnExec: closeOnExec}
	if p.kernel.ChecksLeaks() && fd >= FirstDescriptor {
		t.slots[slot].tracked = p.proc.Track(f.kind)
	}
}

func (c *call) closeDescriptor(fd int) error {
	t := &c.descriptors
	d := t.find(fd)
	if d == nil {
		return syscall.EBADF
	}
	f := d.file
	d.tracked.Closed()
	*d = descriptor{}
	if fd >= FirstDescriptor {
		t.firstFree = min(t.firstFree, slotOf(fd))
	}
	f.closed(c)
	return c.drop(f)
}
