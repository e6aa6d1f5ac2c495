package simdisk

import (
	"bytes"
	"iter"
)

// Mirror is a copy of a file's page cache in memory that a program can map. The
// disk repeats each change in it. The program's stores are announced by no call,
// so the disk looks for them when it matters: at a sync, and when the last map ends.
type Mirror interface {
	ReadAt(b []byte, off int64)
	WriteAt(b []byte, off int64)
	Truncate(size int64)
	Punch(off, length int64)
	// Touched yields the ranges between two offsets that are not holes.
	Touched(from, to int64) iter.Seq2[int64, int64]
	Close()
}

type mirror struct {
	Mirror
	maps     int
	writable bool // some shared map of it has been writable
}

// Map keeps the file open, with its locks and its mirror, until as many calls of
// Unmap. If the file has no mirror, it takes the empty one that newMirror returns.
func (f *File) Map(newMirror func() (Mirror, error)) error {
	p, n := f.client, f.node
	if n.mirror == nil {
		m, err := newMirror()
		if err != nil {
			return err
		}
		p.evictIfDue(n)
		n.mirror = &mirror{Mirror: m}
		m.Truncate(n.data.size)
		n.data.copyTo(m)
		for _, e := range n.cacheOnly.extents {
			m.WriteAt(e.data, e.off)
		}
	}
	f.maps++
	n.mirror.maps++
	return nil
}

// Unmap undoes one Map.
func (f *File) Unmap() {
	f.dropMaps(1)
	if f.closed {
		f.Close()
	}
}

func (p *pages) copyTo(m Mirror) {
	for _, g := range p.groups {
		for i, pg := range g.pages {
			if off := (g.number*groupPages + int64(i)) * PageSize; pg != nil && off < p.size {
				m.WriteAt(pg[:min(PageSize, p.size-off)], off)
			}
		}
	}
}

// Mirror returns the mirror of a file that is mapped.
func (f *File) Mirror() Mirror { return f.node.mirror.Mirror }

// ExpectStores must precede the first store in a shared map of the mirror.
func (f *File) ExpectStores() { f.node.mirror.writable = true }

func (f *File) dropMaps(count int) {
	n := f.node
	if count == 0 {
		return
	}
	f.maps -= count
	n.mirror.maps -= count
	if n.mirror.maps == 0 {
		f.client.collectStores(n, 0, n.data.size)
		n.mirror.Close()
		n.mirror = nil
	}
}

func (n *inode) mirrorChange(ch change) {
	switch {
	case n.mirror == nil:
	case ch.data != nil:
		n.mirror.WriteAt(ch.data, ch.off)
	case ch.hole != 0:
		n.mirror.Punch(ch.off, ch.hole)
	default:
		n.mirror.Truncate(ch.off)
	}
}

// compareBytes is how much collectStores compares at a time.
const compareBytes = 64 * PageSize

// collectStores turns the stores in the pages between two offsets into writes.
func (d *Device) collectStores(n *inode, from, to int64) {
	if n.mirror == nil || !n.mirror.writable {
		return
	}
	if d.scratch == nil {
		d.scratch = make([]byte, 2*compareBytes)
	}
	var stored, sum int64
	for off, end := range n.mirror.Touched(from-from%PageSize, min(pagesIn(to)*PageSize, n.data.size)) {
		// Which pages count as touched is up to the real machine, so where a change
		// is split must not depend on it.
		for length := int64(0); off < end; off += length {
			length = min(end-off, compareBytes-off%compareBytes)
			now, known := d.scratch[:length], d.scratch[compareBytes:][:length]
			n.mirror.ReadAt(now, off)
			d.readCache(n, known, off)
			for i, j := range differingSectors(now, known) {
				ch := change{off: off + int64(i), data: now[i:j]}
				d.record(n, ch)
				stored, sum = stored+int64(j-i), sum*31+sumOfWrite(ch)
			}
		}
	}
	if stored > 0 {
		d.emit(didStore, n, sum, d.sayf("stores in a map of %s have changed sectors of %d bytes", n, stored))
	}
}

// differingSectors yields the runs of sectors in which a and b differ.
func differingSectors(a, b []byte) iter.Seq2[int, int] {
	differs := func(i int) bool {
		end := min(i+SectorSize, len(a))
		return !bytes.Equal(a[i:end], b[i:end])
	}
	return func(yield func(int, int) bool) {
		for i := 0; i < len(a); i += SectorSize {
			start := i
			for i < len(a) && differs(i) {
				i += SectorSize
			}
			if i > start && !yield(start, min(i, len(a))) {
				return
			}
		}
	}
}
