package simdisk

import "slices"

// Like an operating system, the disk writes old changes back unasked once there
// are many. That bounds the memory of a program that never syncs.
const (
	maxUnsynced      = 4096      // changes of one file, or of names
	maxUnsyncedBytes = 64 << 20  // written to one file
	maxUndoBytes     = 128 << 20 // kept by a whole disk only to undo changes
	// maxChange splits a huge write, so that those bounds hold within it.
	maxChange = 8 << 20
)

// change is a write of data at off. Without data, it punches a hole of whole
// pages at off or, without a hole either, sets the length to off.
type change struct {
	off  int64
	data []byte
	hole int64
	// seq is the journal's count, if the change alters the file's length or its blocks.
	seq int64
}

func (c change) end() int64 { return c.off + int64(len(c.data)) }

func (p *pages) apply(ch change) {
	switch {
	case ch.data != nil:
		p.write(ch.data, ch.off)
	case ch.hole != 0:
		p.free(p.cut(ch.off/PageSize, (ch.off+ch.hole)/PageSize))
	default:
		p.resize(ch.off)
	}
}

// follow makes the earlier write c agree with a later change, so that c hides
// nothing if it is laid over the result.
func (c *change) follow(later change) {
	switch {
	case later.data != nil:
		copyOverlap(*c, later)
	case later.hole != 0:
		clear(c.part(later.off, later.off+later.hole).data)
	case c.end() > later.off:
		c.data = c.data[:max(later.off-c.off, 0)]
	}
}

// part is what a write has between two offsets.
func (c change) part(from, to int64) change {
	from, to = max(from, c.off), min(to, c.end())
	if from < to {
		return change{off: from, data: c.data[from-c.off : to-c.off]}
	}
	return change{off: from, data: []byte{}}
}

func copyOverlap(dst, src change) {
	copy(dst.part(src.off, src.end()).data, src.part(dst.off, dst.end()).data)
}

// contents is a file's bytes, and what is needed to undo their unsynced changes.
type contents struct {
	pages
	unsynced      []undo // oldest first
	unsyncedBytes int64  // written
	undoBytes     int64  // held
	durable       int64  // how many changes came before the first unsynced one
}

// undo takes back a change, which was a write if length is not zero.
type undo struct {
	off, length, hole int64
	seq, oldSize      int64
	overwritten       []byte // at off
	cut               []group
	bytes             int64 // of memory, in overwritten and cut
	// A sync of a range can make these bytes of a write durable while earlier changes are not. A
	// change that is no write is wholly durable if this range is not empty.
	syncedFrom, syncedTo int64
}

func (u *undo) synced() bool {
	return u.syncedFrom < u.syncedTo && u.syncedTo-u.syncedFrom >= u.length
}

// apply makes a change that is not yet durable.
func (c *contents) apply(ch change) {
	if len(c.unsynced) >= maxUnsynced || c.unsyncedBytes > maxUnsyncedBytes {
		c.commit(c.durable + int64(len(c.unsynced)+1)/2)
	}
	u := undo{off: ch.off, length: int64(len(ch.data)), hole: ch.hole, seq: ch.seq, oldSize: c.size}
	switch {
	case ch.data != nil:
		u.overwritten = c.slice(ch.off, u.length)
	case ch.hole != 0:
		u.cut = c.cut(ch.off/PageSize, (ch.off+ch.hole)/PageSize)
	case ch.off <= c.size:
		if c.at(ch.off) != nil {
			u.overwritten = c.slice(ch.off, pagesIn(ch.off)*PageSize-ch.off)
		}
		u.cut = c.cut(pagesIn(ch.off), maxPages)
	}
	c.pages.apply(ch)
	c.memory.hold(int64(len(u.overwritten)))
	u.bytes = int64(len(u.overwritten)) + bytesIn(u.cut)
	c.unsyncedBytes, c.undoBytes = c.unsyncedBytes+u.length, c.undoBytes+u.bytes
	c.unsynced = append(c.unsynced, u)
}

// version counts the changes so far.
func (c *contents) version() int64 { return c.durable + int64(len(c.unsynced)) }

// upTo returns the undo records of the changes up to a version.
func (c *contents) upTo(version int64) []undo { return c.unsynced[:max(version-c.durable, 0)] }

// commit makes the changes up to a version durable.
func (c *contents) commit(version int64) {
	done := c.upTo(version)
	for i := range done {
		u := &done[i]
		c.unsyncedBytes, c.undoBytes = c.unsyncedBytes-u.length, c.undoBytes-u.bytes
		c.memory.hold(-int64(len(u.overwritten)))
		c.free(u.cut)
	}
	c.unsynced = slices.Delete(c.unsynced, 0, len(done))
	c.durable += int64(len(done))
}

// commitRange is commit for the pages that lie between two offsets, and for the
// changes of length and the holes, without which those could not be read.
func (c *contents) commitRange(version, from, to int64) {
	from, to = from-from%PageSize, pagesIn(to)*PageSize
	whole := 0
	for i := range c.upTo(version) {
		u := &c.unsynced[i]
		switch from, to := max(from, u.off), min(to, u.off+u.length); {
		case u.length == 0:
			u.syncedTo = 1
		case from < to && u.syncedTo == 0:
			u.syncedFrom, u.syncedTo = from, to
		case from < to:
			u.syncedFrom, u.syncedTo = min(from, u.syncedFrom), max(to, u.syncedTo)
		}
		if whole == i && u.synced() {
			whole++
		}
	}
	c.commit(c.durable + int64(whole))
}

// commitResizes marks as durable the changes of length and the holes that the journal recorded
// before the given count. The rewind that must follow then keeps them.
func (c *contents) commitResizes(before int64) {
	for i := range c.unsynced {
		if u := &c.unsynced[i]; u.length == 0 && u.seq < before {
			u.syncedTo = 1
		}
	}
}

// rewind goes back to what is durable, and returns the changes that it undid,
// oldest first.
func (c *contents) rewind() []change {
	changes := make([]change, len(c.unsynced))
	for i := len(changes) - 1; i >= 0; i-- {
		u := &c.unsynced[i]
		changes[i] = change{off: u.off, hole: u.hole, seq: u.seq}
		if u.length != 0 {
			changes[i].data = c.slice(u.off, u.length)
		}
		c.write(u.overwritten, u.off)
		c.resize(u.oldSize)
		c.paste(u.cut)
	}
	undone := changes[:0]
	for i, ch := range changes {
		u := &c.unsynced[i]
		if u.syncedTo != 0 {
			durable := ch
			if ch.data != nil {
				durable = ch.part(u.syncedFrom, u.syncedTo)
			}
			c.pages.apply(durable)
			for j := range undone {
				undone[j].follow(durable)
			}
		}
		if !u.synced() {
			undone = append(undone, ch)
		}
	}
	c.commit(c.version())
	return slices.DeleteFunc(undone, func(ch change) bool { return ch.data != nil && len(ch.data) == 0 })
}

// discard frees everything.
func (c *contents) discard() {
	c.commit(c.version())
	c.free(c.cut(0, maxPages))
	c.size = 0
}
