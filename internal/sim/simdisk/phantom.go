package simdisk

import (
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// phantoms are bytes that the page cache takes for clean, but that never reached
// the disk. Reads see them until they are evicted, and no sync writes them.
type phantoms struct {
	extents []change
	evictAt time.Duration
}

// haunt adds phantoms to n. In half of all cases only power loss evicts them.
func (d *Device) haunt(n *inode, extents []change, r *kernel.Rand) {
	n.phantoms.expire(d.kernel.Now())
	n.phantoms.extents = append(n.phantoms.extents, extents...)
	n.phantoms.evictAt = kernel.Never
	if r.IntN(2) == 0 {
		n.phantoms.evictAt = d.kernel.After(r.Spread(time.Millisecond, 30*time.Second))
	}
}

func (p *phantoms) expire(now time.Duration) {
	if now >= p.evictAt {
		p.extents = nil
	}
}

// overlay lays the phantoms over bytes that were read from the disk.
func (p *phantoms) overlay(read change) {
	for _, e := range p.extents {
		copyOverlap(read, e)
	}
}

// follow keeps the phantoms from hiding a later change.
func (p *phantoms) follow(ch change) {
	for i := range p.extents {
		if e := &p.extents[i]; ch.data != nil {
			copyOverlap(*e, ch)
		} else if e.end() > ch.off {
			e.data = e.data[:max(ch.off-e.off, 0)]
		}
	}
}

func copyOverlap(dst, src change) {
	if from := max(dst.off, src.off); from < min(dst.end(), src.end()) {
		copy(dst.data[from-dst.off:], src.data[from-src.off:])
	}
}

// dropDirty does what Linux does when it fails to write pages back: it marks
// them clean. Changes of length are not pages, and still await a sync.
func (d *Device) dropDirty(n *inode, r *kernel.Rand) {
	var dropped phantoms
	var bytes int64
	for _, ch := range n.data.rewind() {
		if ch.data == nil {
			dropped.follow(ch)
			n.data.apply(ch)
			continue
		}
		if ch.end() > n.data.size {
			n.data.apply(change{off: ch.end()})
		}
		dropped.extents = append(dropped.extents, ch)
		bytes += int64(len(ch.data))
	}
	if bytes > 0 {
		d.haunt(n, dropped.extents, r)
		d.kernel.Tally(droppedDirty)
		d.emit(didDamage, n, bytes, d.sayf("the failed sync of %s dropped %d bytes, which reads still see for now", n, bytes))
	}
}
