package simdisk

import "syscall"

func (d *Device) read(n *inode, b []byte, off int64, direct bool) (int, error) {
	if n.installed != nil {
		return d.readInstalled(n.installed, b, off)
	}
	if off >= n.data.size {
		return 0, nil
	}
	b = b[:min(int64(len(b)), n.data.size-off)]
	if d.failsCall(d.faults.read, "read", n.place) {
		return 0, d.inject(syscall.EIO)
	}
	if d.fails(d.faults.bitRot) {
		d.rot(n, off+int64(d.faults.detail.IntN(len(b))))
	}
	if direct {
		// Linux first writes back the pages that are dirty, so only dropped ones differ.
		d.collectStores(n, off, off+int64(len(b)))
		n.data.read(b, off)
	} else {
		d.peek(n, b, off)
	}
	return len(b), nil
}

// peek reads bytes that exist, and changes nothing.
func (d *Device) peek(n *inode, b []byte, off int64) {
	if n.mirror != nil && n.mirror.writable {
		n.mirror.ReadAt(b, off)
	} else {
		d.readCache(n, b, off)
	}
}

// write stores as much as fits, as Linux does. Package os retries a short write,
// so its caller sees one only with the error that ended the retries.
func (p *Client) write(n *inode, b []byte, off int64) (int, error) {
	p.User.changesContents(n)
	if off >= p.maxFileSize {
		return 0, syscall.EFBIG
	}
	length, err := p.roomFor(n, off, min(int64(len(b)), p.maxFileSize-off))
	if length == 0 {
		return 0, err
	}
	if err == nil && length < int64(len(b)) {
		err = syscall.EFBIG
	}
	if p.failsCall(p.faults.write, n.writeVerb(off), n.place) {
		return 0, p.inject(syscall.EIO)
	}
	ch := change{off: off, data: b[:length]}
	if length > 1 && p.failsCall(p.faults.shortWrite, n.writeVerb(off), n.place) {
		ch.data, err = b[:1+p.faults.detail.IntN(int(length)-1)], p.inject(syscall.EIO)
		if ch.end() >= max(n.data.size, n.reserved) {
			err = syscall.ENOSPC
		}
		// Linux fails whole blocks. A log that overwrites zeros relies on that to tell
		// a write that was cut from one that was damaged.
		if ch.end() < n.data.size && p.atomicSectors() {
			ch.data = b[:max(0, ch.end()-ch.end()%SectorSize-off)]
		}
	}
	if off >= SectorSize && p.fails(p.faults.misdirect) {
		p.misdirect(n, ch)
	} else {
		for from := off; from < ch.end(); from = from - from%PageSize + maxChange {
			p.apply(n, ch.part(from, from-from%PageSize+maxChange))
			p.memory.report()
		}
	}
	var text string
	if p.kernel.Recording() {
		text = p.sayf("write %s: %d bytes at %d", n, len(ch.data), off)
	}
	p.emit(didWrite, n, sumOfWrite(ch), text)
	return len(ch.data), err
}

// truncate needs no room, since what it adds is a hole.
func (p *Client) truncate(n *inode, size int64) error {
	if n.installed != nil {
		return syscall.EROFS
	}
	p.User.changesContents(n)
	if size == n.data.size && n.reserved <= size {
		p.touch(n)
		return nil
	}
	if size > p.maxFileSize {
		return syscall.EFBIG
	}
	if err := p.metadataError("truncate", n.place); err != nil {
		return err
	}
	if size <= n.data.size {
		n.reserved = min(n.reserved, size)
	}
	p.apply(n, change{off: size})
	p.emit(didTruncate, n, size, p.sayf("truncate %s to %d bytes", n, size))
	return nil
}

func (d *Device) apply(n *inode, ch change) {
	d.record(n, ch)
	n.mirrorChange(ch)
}

// record is apply without the mirror. It is for a change that the mirror has already.
func (d *Device) record(n *inode, ch change) {
	d.boundUndo()
	if n.cacheOnly.extents != nil {
		ch = d.withRestOfPages(n, ch)
	}
	d.touch(n)
	if n.data.reshapes(ch) {
		ch.seq, n.reshaped = n.changed, n.changed
	}
	n.data.apply(ch)
	n.cacheOnly.follow(ch)
	d.recount(n)
}
