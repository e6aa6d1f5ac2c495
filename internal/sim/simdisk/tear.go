package simdisk

import (
	"math"

	"github.com/dst/dst/internal/sim/kernel"
)

// SectorSize is the unit in which power loss settles data.
const SectorSize = 512

// tear applies part of a file's unsynced changes to its durable bytes.
type tear struct {
	*pages
	changes []change
	random  kernel.Rand
	// atomicSectors leaves each sector as it was after some change, or before all.
	atomicSectors bool

	kept, garbled int64 // bytes
	resizes       int   // that were kept
	// dropped says that dropFrom has left something out, and splitSector that a write
	// was cut within a sector.
	dropped, splitSector bool
}

// dropFrom leaves out the changes that the journal recorded at or after the given count. Of a
// write that follows such a change, only the pages before that change's offset can survive.
func (t *tear) dropFrom(seq int64) {
	end, rest := int64(math.MaxInt64), t.changes[:0]
	for _, ch := range t.changes {
		if ch.seq >= seq {
			end = min(end, ch.off, t.size)
			end, t.dropped = end-end%PageSize, true
		} else if part := ch.part(0, end); len(part.data) > 0 {
			rest = append(rest, part)
		}
	}
	t.changes = rest
}

// keep applies the first n changes.
func (t *tear) keep(n int) {
	for _, ch := range t.changes[:n] {
		t.apply(ch)
	}
}

func (t *tear) apply(ch change) {
	t.pages.apply(ch)
	t.kept += int64(len(ch.data))
	if ch.data == nil {
		t.resizes++
	}
}

// cut picks how far the disk got before the power failed: through some whole changes, and
// perhaps through the first part of the next.
func (t *tear) cut() (whole int, part change) {
	r := &t.random
	whole = r.IntN(len(t.changes) + 1)
	if whole == len(t.changes) || len(t.changes[whole].data) == 0 || r.IntN(4) == 0 {
		return whole, change{}
	}
	part = t.changes[whole]
	end := part.off + int64(r.IntN(len(part.data)))
	if boundary := end - end%SectorSize; t.atomicSectors || boundary > part.off && r.IntN(2) == 0 {
		end = max(boundary, part.off)
	}
	part.data, t.splitSector = part.data[:end-part.off], end > part.off && end%SectorSize != 0
	return whole, part
}

func (t *tear) keepPrefix() {
	whole, part := t.cut()
	t.keep(whole)
	if len(part.data) > 0 {
		t.apply(part)
	}
}

// scatter settles the length and each sector apart from one another, as a disk
// that reorders writes does.
func (t *tear) scatter() {
	whole, part := len(t.changes), change{}
	if t.random.IntN(2) == 0 {
		whole, part = t.cut()
	}
	// One sector in harmOdds is harmed. A single hole among good sectors finds
	// other bugs than wholesale damage does.
	harmOdds := 1 << t.random.IntN(4)
	for i, ch := range t.changes {
		switch {
		case i < whole && ch.data == nil:
			t.apply(ch)
		case i < whole:
			t.resize(max(t.size, ch.end()))
		case i == whole && len(part.data) > 0:
			t.resize(max(t.size, part.end()))
		case t.atomicSectors && ch.data == nil && (ch.hole != 0 || ch.off < t.size):
			// Later writes went to new blocks, so they cannot mix with the old bytes.
			return
		}
		if last := ch.part(t.size, (t.size+SectorSize-1)/SectorSize*SectorSize); t.atomicSectors && len(last.data) > 0 {
			t.resize(last.end()) // The length must not cut a write within a sector.
		}
		for off, end := ch.off, min(ch.end(), t.size); off < end; {
			next := min(off-off%SectorSize+SectorSize, end)
			t.settleSector(ch.part(off, next), i, harmOdds)
			off = next
		}
	}
}

// settleSector handles the piece of the ith change that lies in one sector. All
// pieces of a sector draw the same fate.
func (t *tear) settleSector(piece change, i, harmOdds int) {
	fate := t.random.Split(uint64(piece.off / SectorSize))
	switch {
	case fate.IntN(harmOdds) != 0:
		t.apply(piece)
	case !t.atomicSectors && fate.IntN(3) == 0:
		t.garble(piece, fate.Split(uint64(i)))
	case fate.IntN(2) == 0 && i < fate.IntN(len(t.changes)):
		// The sector was written back once, before its later changes.
		t.apply(piece)
	}
}

// garble spares each byte that the write would not have changed: to the disk,
// that is no different from a durable byte that shares the sector.
func (t *tear) garble(piece change, r kernel.Rand) {
	b := t.slice(piece.off, int64(len(piece.data)))
	// Damage may be slight, which only a checksum notices.
	odds := 1
	if r.IntN(2) == 0 {
		odds = len(b)
	}
	for i, want := range piece.data {
		if b[i] != want && r.IntN(odds) == 0 {
			b[i] = want ^ byte(1+r.IntN(255))
			t.garbled++
		} else {
			b[i] = want
			t.kept++
		}
	}
	t.write(b, piece.off)
}

// outcome returns the probe that counts this kind of loss.
func (t *tear) outcome() *kernel.Site {
	written, resizes := int64(0), 0
	for _, ch := range t.changes {
		written += int64(len(ch.data))
		if ch.data == nil {
			resizes++
		}
	}
	switch {
	case t.garbled > 0:
		return garbledData
	case t.kept == written && t.resizes == resizes && !t.dropped:
		return keptData
	case t.kept == 0 && t.resizes == 0:
		return lostData
	}
	return toreData
}
