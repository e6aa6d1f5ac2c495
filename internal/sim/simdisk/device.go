// Package simdisk is the simulated disk.
//
// Fault model: reads see every write at once, but a file's bytes and length are
// durable only once a sync that began after them has succeeded, and a name only
// once its directory has been synced. The death of a process loses nothing.
// On power loss the bytes that are not durable are kept, lost or garbled, sector
// by sector, and changes of names are kept or lost, each as a whole. Durable
// bytes are safe, even in a sector that was being written. Calls may fail or
// stall; see faults.go.
//
// The disk holds one copy of everything, as reads see it, and a record of how
// to undo each change that is not yet durable. So a sync only forgets records,
// and the work falls on power loss, which is rare.
package simdisk

import (
	"io/fs"

	"github.com/dst/dst/detsim/disk"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
)

// Files live in memory, so a runaway writer gets an error before the test dies.
const (
	// MaxFileSize bounds a file's length. Beyond it lies EFBIG.
	MaxFileSize = 1 << 30
	// Capacity bounds the total length of a disk's files. Beyond it lies ENOSPC.
	Capacity = 4 << 30
)

// Device is one host's disk. It outlives the host's processes.
type Device struct {
	kernel *kernel.Kernel
	host   *kernel.Host
	clock  *simclock.Device

	stalls, fills int
	unstalled     kernel.WaitList

	*volume // nil until first used, since many hosts never touch their disk
}

type volume struct {
	root    *inode
	inodes  int64 // how many were ever made
	used    int64 // total length of the files that have a name
	journal journal
	timing  timing
	faults  faults
}

// New returns an empty disk.
func New(k *kernel.Kernel, h *kernel.Host, c *simclock.Device) *Device {
	return &Device{kernel: k, host: h, clock: c}
}

func (d *Device) format() {
	d.volume = &volume{faults: newFaults(d.kernel, d.host)}
	d.root = d.newInode(fs.ModeDir | fs.ModePerm)
}

// For returns the disk as p uses it. Its open files and locks end with p.
func (d *Device) For(p *kernel.Proc) disk.FS { return &procFS{d, p} }

// Stall makes operations wait until as many calls of Unstall.
func (d *Device) Stall() { d.stalls++ }

// Unstall undoes one Stall.
func (d *Device) Unstall() {
	if d.stalls--; d.stalls == 0 {
		d.unstalled.WakeAll()
	}
}

// Fill makes growth fail with ENOSPC until as many calls of Unfill.
func (d *Device) Fill() { d.fills++ }

// Unfill undoes one Fill.
func (d *Device) Unfill() { d.fills-- }
