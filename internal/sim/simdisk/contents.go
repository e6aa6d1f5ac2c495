package simdisk

import "slices"

// Like an operating system, the disk writes old changes back unasked once there
// are many. That bounds the memory of a program that never syncs.
const (
	maxUnsynced  = 4096
	maxUndoBytes = 64 << 20
)

// contents is a file's bytes, and what is needed to undo their unsynced changes.
type contents struct {
	pages
	unsynced  []undo // oldest first
	durable   int64  // how many changes came before those
	undoBytes int64
}

// undo takes back a write of length bytes at off or, if length is zero, a resize.
type undo struct {
	off, length int64
	oldSize     int64
	overwritten []byte
	cut         []*page
}

func (u *undo) bytes() int64 { return int64(len(u.overwritten)) + int64(len(u.cut))*pageSize }

// change is a write of data at off or, if data is nil, a resize to off.
type change struct {
	off  int64
	data []byte
}

func (c change) end() int64 { return c.off + int64(len(c.data)) }

// apply makes a change that is not yet durable.
func (c *contents) apply(ch change) {
	if len(c.unsynced) >= maxUnsynced || c.undoBytes > maxUndoBytes {
		c.commit(c.durable + int64(len(c.unsynced)+1)/2)
	}
	u := undo{off: ch.off, length: int64(len(ch.data)), oldSize: c.size}
	if ch.data == nil {
		u.cut = c.tail(ch.off)
		c.resize(ch.off)
	} else {
		u.overwritten = c.slice(ch.off, u.length)
		c.write(ch.data, ch.off)
	}
	c.undoBytes += u.bytes()
	c.unsynced = append(c.unsynced, u)
}

// version counts the changes so far.
func (c *contents) version() int64 { return c.durable + int64(len(c.unsynced)) }

// commit makes the changes up to a version durable.
func (c *contents) commit(version int64) {
	n := min(version-c.durable, int64(len(c.unsynced)))
	if n <= 0 {
		return
	}
	for i := range n {
		c.undoBytes -= c.unsynced[i].bytes()
	}
	c.unsynced = slices.Delete(c.unsynced, 0, int(n))
	c.durable += n
}

// rewind goes back to what is durable, and returns the changes that it undid,
// oldest first.
func (c *contents) rewind() []change {
	changes := make([]change, len(c.unsynced))
	for i, u := range slices.Backward(c.unsynced) {
		changes[i].off = u.off
		if u.length == 0 {
			c.restore(u.cut, u.oldSize)
			continue
		}
		changes[i].data = c.slice(u.off, u.length)
		c.write(u.overwritten, u.off)
		c.resize(u.oldSize)
	}
	c.commit(c.version())
	return changes
}
