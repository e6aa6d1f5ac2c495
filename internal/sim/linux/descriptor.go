//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// FirstDescriptor is the lowest after the standard three. Real descriptors
	// stay below it, so one that leaves the simulation names no real file.
	FirstDescriptor = abi.FirstDescriptor
	// maxDescriptors is how many a process may have open. Beyond it lies EMFILE.
	maxDescriptors = 1 << 16

	standardDescriptors = 3
)

type descriptor struct {
	file        file // nil if the number is free
	closeOnExec bool
	tracked     *kernel.Resource
}

// descriptorTable holds two ranges of descriptors: first the low ones, which count from 0,
// and then those from FirstDescriptor. A Go program in the test binary inherits a few low
// ones, and gets high ones for all that it opens. An executable has only low ones.
type descriptorTable struct {
	slots []descriptor
	low   int
	// New descriptors go in the slots from firstNew. None of those is free below firstFree.
	firstNew, firstFree int
}

// goDescriptors returns the empty table of a Go program that inherits low descriptors.
func goDescriptors(low int) descriptorTable {
	low = max(low, standardDescriptors)
	return descriptorTable{low: low, firstNew: low, firstFree: low}
}

// slotOf returns -1 for a number that no descriptor can have.
func (t *descriptorTable) slotOf(fd int) int {
	switch {
	case 0 <= fd && fd < t.low:
		return fd
	case FirstDescriptor <= fd && fd < FirstDescriptor+maxDescriptors && t.firstNew > 0:
		return fd - FirstDescriptor + t.low
	}
	return -1
}

func (t *descriptorTable) numberOf(slot int) int {
	if slot < t.low {
		return slot
	}
	return slot - t.low + FirstDescriptor
}

// find returns nil unless fd is open. The result is good until the table grows.
func (t *descriptorTable) find(fd int) *descriptor {
	if slot := t.slotOf(fd); slot >= 0 && slot < len(t.slots) && t.slots[slot].file != nil {
		return &t.slots[slot]
	}
	return nil
}

// fileAt returns nil unless fd is open. Unlike lookUp, it does not count as a use of the file.
func (t *descriptorTable) fileAt(fd int) file {
	if d := t.find(fd); d != nil {
		return d.file
	}
	return nil
}

// Has reports whether fd is open.
func (p *Process) Has(fd int) bool { return p.descriptors.find(fd) != nil }

// lookUp returns the file that fd refers to.
func (p *Process) lookUp(fd int) (file, error) {
	f := p.descriptors.fileAt(fd)
	if f == nil {
		return nil, syscall.EBADF
	}
	f.common().uses++
	return f, nil
}

// file returns the file whose descriptor is argument i.
func (c *call) file(i int) (file, error) { return c.lookUp(c.int(i)) }

// fileFor returns the file at argument i, if it was opened for that direction.
func (c *call) fileFor(i int, direction events) (file, error) {
	f, err := c.file(i)
	if err == nil && !f.common().allows(direction) {
		return nil, syscall.EBADF
	}
	return f, err
}

// fileOf returns the file at argument i, if it is of the kind F and was not opened with
// O_PATH. For another kind, the error is otherwise.
func fileOf[F file](c *call, i int, otherwise error) (f F, found bool, err error) {
	open, err := c.file(i)
	if err != nil || open.common().flags&unix.O_PATH != 0 {
		return f, false, syscall.EBADF
	}
	f, found = open.(F)
	if !found {
		return f, false, otherwise
	}
	return f, true, nil
}

// newFileFlags are those that a call which makes a file takes. Each call has its own names
// for them, such as SOCK_CLOEXEC and EFD_NONBLOCK, but the values are the same.
const newFileFlags = syscall.O_NONBLOCK | syscall.O_CLOEXEC

// installNew is install for a file that the call has just made, with an access mode such
// as O_RDWR, and with the flags that the program gave.
func (c *call) installNew(f file, access, flags int) (fd int, err error) {
	if flags&^newFileFlags != 0 {
		return 0, syscall.EINVAL
	}
	f.common().flags = access | flags&syscall.O_NONBLOCK
	return c.install(f, flags&syscall.O_CLOEXEC != 0)
}

// installPair installs both ends of a new pipe or pair of sockets, or neither.
func (c *call) installPair(one, other file, flags int, fds *[2]int32) error {
	first, err := c.installNew(one, one.common().flags, flags)
	if err != nil {
		return err
	}
	second, err := c.installNew(other, other.common().flags, flags)
	if err != nil {
		c.closeDescriptor(first)
		return err
	}
	*fds = [2]int32{int32(first), int32(second)}
	return nil
}

// install gives a new file the lowest free descriptor. If there is none, it
// releases the file.
func (c *call) install(f file, closeOnExec bool) (fd int, err error) {
	return c.installFrom(0, f, closeOnExec)
}

func (c *call) installFrom(lowest int, f file, closeOnExec bool) (fd int, err error) {
	t := &c.descriptors
	for t.firstFree < len(t.slots) && t.slots[t.firstFree].file != nil {
		t.firstFree++
	}
	slot := max(t.firstFree, t.slotOf(lowest))
	for slot < len(t.slots) && t.slots[slot].file != nil {
		slot++
	}
	fd = t.numberOf(slot)
	if t.slotOf(fd) < 0 {
		hold(f)
		c.drop(f)
		return 0, syscall.EMFILE
	}
	c.installAt(fd, f, closeOnExec)
	return fd, nil
}

// installAt makes fd, which is free, refer to f.
func (p *Process) installAt(fd int, f file, closeOnExec bool) {
	t, slot := &p.descriptors, p.descriptors.slotOf(fd)
	if missing := slot + 1 - len(t.slots); missing > 0 {
		t.slots = append(t.slots, make([]descriptor, missing)...)
	}
	hold(f)
	t.slots[slot] = descriptor{file: f, closeOnExec: closeOnExec}
	if p.kernel.ChecksLeaks() && fd >= FirstDescriptor {
		t.slots[slot].tracked = p.proc.Track(f.kind)
	}
}

// closeDescriptor takes a descriptor that is open.
func (c *call) closeDescriptor(fd int) {
	t := &c.descriptors
	d := t.find(fd)
	f := d.file
	d.tracked.Closed()
	*d = descriptor{}
	t.firstFree = max(t.firstNew, min(t.firstFree, t.slotOf(fd)))
	f.closed(c)
	c.drop(f)
}

// closeDescriptors closes those that match.
func (c *call) closeDescriptors(match func(fd int, d *descriptor) bool) {
	t := &c.descriptors
	for slot := 0; slot < len(t.slots); slot++ {
		if d := &t.slots[slot]; d.file != nil && match(t.numberOf(slot), d) {
			c.closeDescriptor(t.numberOf(slot))
		}
	}
}
