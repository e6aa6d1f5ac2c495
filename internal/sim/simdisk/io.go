package simdisk

import "syscall"

func (d *Device) read(n *inode, b []byte, off int64) (int, error) {
	if off >= n.data.size {
		return 0, nil
	}
	b = b[:min(int64(len(b)), n.data.size-off)]
	if d.fails(d.faults.read) {
		return 0, syscall.EIO
	}
	if d.fails(d.faults.bitRot) {
		d.rot(n, off+int64(d.faults.detail.IntN(len(b))))
	}
	n.data.read(b, off)
	n.phantoms.expire(d.kernel.Now())
	n.phantoms.overlay(change{off, b})
	return len(b), nil
}

func (d *Device) write(n *inode, b []byte, off int64) (int, error) {
	if off > MaxFileSize-int64(len(b)) {
		return 0, syscall.EFBIG
	}
	ch := change{off, b}
	if growth := ch.end() - n.data.size; growth > 0 {
		if err := d.reserve(growth); err != nil {
			return 0, err
		}
	}
	if d.fails(d.faults.write) {
		return 0, syscall.EIO
	}
	var err error
	if len(b) > 1 && d.fails(d.faults.shortWrite) {
		// Package os retries a short write, so its caller sees one only with
		// the error that ended the retries.
		ch.data, err = b[:1+d.faults.detail.IntN(len(b)-1)], syscall.EIO
		if ch.end() >= n.data.size {
			err = syscall.ENOSPC
		}
	}
	if off >= sectorSize && d.fails(d.faults.misdirect) {
		d.misdirect(n, ch)
	} else {
		d.apply(n, ch)
	}
	var text string
	if d.kernel.Recording() {
		text = d.sayf("write %s: %d bytes at %d", n, len(ch.data), off)
	}
	d.emit(didWrite, n, ch.end(), text)
	return len(ch.data), err
}

func (d *Device) truncate(n *inode, size int64) error {
	switch growth := size - n.data.size; {
	case growth == 0:
		return nil
	case size > MaxFileSize:
		return syscall.EFBIG
	case growth > 0:
		if err := d.reserve(growth); err != nil {
			return err
		}
	}
	if d.fails(d.faults.metadata) {
		return syscall.EIO
	}
	d.apply(n, change{off: size})
	d.emit(didTruncate, n, size, d.sayf("truncate %s to %d bytes", n, size))
	return nil
}

// reserve says whether there is room for a new name, or for more bytes.
func (d *Device) reserve(bytes int64) error {
	if d.fills > 0 || d.used+bytes > Capacity || d.fails(d.faults.noSpace) {
		return syscall.ENOSPC
	}
	return nil
}

func (d *Device) apply(n *inode, ch change) {
	before := n.data.size
	n.data.apply(ch)
	n.phantoms.follow(ch)
	n.modTime = d.clock.Now()
	if !n.removed {
		d.used += n.data.size - before
	}
}
