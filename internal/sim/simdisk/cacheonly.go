package simdisk

import (
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// cacheOnly holds bytes that the page cache takes for clean, but that never
// reached the disk. Reads see them until they are evicted, and no sync writes them.
type cacheOnly struct {
	extents []change
	bytes   int64
	evictAt time.Duration
}

// keepInCache adds extents to what n has only in the cache. In half of all cases they are
// evicted within 30 seconds, and otherwise they stay until the power fails.
func (d *Device) keepInCache(n *inode, extents []change, r *kernel.Rand) {
	c := &n.cacheOnly
	d.evictIfDue(n)
	if c.bytes > maxUnsyncedBytes && n.mirror == nil {
		d.evict(n)
	}
	for _, e := range extents {
		c.bytes += int64(len(e.data))
		d.memory.hold(int64(len(e.data)))
	}
	c.extents, c.evictAt = append(c.extents, extents...), kernel.Never
	if r.IntN(2) == 0 {
		c.evictAt = d.kernel.After(r.Spread(time.Millisecond, 30*time.Second))
	}
}

// evictIfDue leaves a mapped file alone, since its mirror would go on showing the bytes.
func (d *Device) evictIfDue(n *inode) {
	if n.cacheOnly.extents != nil && d.kernel.Now() >= n.cacheOnly.evictAt && n.mirror == nil {
		d.evict(n)
	}
}

func (d *Device) evict(n *inode) {
	d.memory.hold(-n.cacheOnly.bytes)
	n.cacheOnly = cacheOnly{}
}

// Evict is POSIX_FADV_DONTNEED, which takes the whole pages between two offsets out
// of the cache, unless the file is mapped. Reads then see what the disk has.
func (f *File) Evict(from, to int64) {
	c := &f.node.cacheOnly
	if to >= f.node.data.size {
		to = MaxSparseSize
	}
	from, to = pagesIn(min(from, to))*PageSize, to-to%PageSize
	if f.node.mirror != nil || from >= to {
		return
	}
	var rest []change
	for _, e := range c.extents {
		for _, part := range [...]change{e.part(0, from), e.part(to, MaxSparseSize)} {
			if len(part.data) > 0 {
				rest = append(rest, part)
			}
		}
	}
	if rest == nil {
		f.client.evict(f.node)
	}
	c.extents = rest
}

// withRestOfPages widens a write to the cached bytes that share its first and last page.
// Linux writes back whole pages, so those reach the disk after all.
func (d *Device) withRestOfPages(n *inode, ch change) change {
	d.evictIfDue(n)
	if len(ch.data) == 0 {
		return ch
	}
	from, to := ch.off, ch.end()
	for _, e := range n.cacheOnly.extents {
		if part := e.part(ch.off-ch.off%PageSize, pagesIn(ch.end())*PageSize); len(part.data) > 0 {
			from, to = min(from, part.off), max(to, part.end())
		}
	}
	switch {
	case from == ch.off && to == ch.end():
		return ch
	case !d.atomicSectors():
		d.noteWeakness(d.sayf("Linux would have saved dropped bytes of %s with the rest of their page, but disk.sectors=torn does not", n))
		return ch
	}
	wide := change{off: from, data: make([]byte, to-from)}
	d.readCache(n, wide.data, from)
	copyOverlap(wide, ch)
	return wide
}

// follow applies a later change to the extents too, so that they do not hide it from reads.
func (c *cacheOnly) follow(ch change) {
	for i := range c.extents {
		c.extents[i].follow(ch)
	}
}

// readCache reads what the page cache holds, without the stores in maps that collectStores has
// yet to find.
func (d *Device) readCache(n *inode, b []byte, off int64) {
	n.data.read(b, off)
	if n.mirror != nil || d.kernel.Now() < n.cacheOnly.evictAt {
		for _, e := range n.cacheOnly.extents {
			copyOverlap(change{off: off, data: b}, e)
		}
	}
}

// dropDirty does what Linux does when it fails to write pages back: it marks
// them clean. Changes of length are not pages, and still await a sync.
func (d *Device) dropDirty(n *inode, r *kernel.Rand) {
	var dropped cacheOnly
	for _, ch := range n.data.rewind() {
		if ch.data == nil {
			dropped.follow(ch)
			n.data.apply(ch)
			continue
		}
		if ch.end() > n.data.size {
			n.data.apply(change{off: ch.end(), seq: ch.seq})
		}
		n.data.allocate(ch.off/PageSize, pagesIn(ch.end()))
		dropped.extents = append(dropped.extents, ch)
		dropped.bytes += int64(len(ch.data))
	}
	d.recount(n)
	if dropped.bytes > 0 {
		d.keepInCache(n, dropped.extents, r)
		d.kernel.Tally(droppedDirty)
		d.emit(didDamage, n, dropped.bytes, d.sayf("the failed sync of %s dropped %d bytes, which reads still see for now", n, dropped.bytes))
	}
}
