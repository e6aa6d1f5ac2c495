package simdisk

import (
	"cmp"
	"slices"
	"time"
)

// This file says which changes of names a sync commits. Linux has two designs.
//
// Ext4 and XFS keep one journal, in order. If the file has metadata that is not yet
// committed, its sync commits all that came before, to whatever file.
//
// Btrfs commits in order too, but only twice a minute. A sync writes to a log instead,
// with the file's names and any new directories above it. Once a file or its directory is
// in the log, its renames are added to the log, and any later sync commits those.
//
// A move is durable once both designs have committed it. Until then, each power loss
// picks a design, and keeps what that one has committed.

// logLifetime is how often Btrfs commits everything, and starts an empty log.
const logLifetime = 30 * time.Second

// standing is where a file stands with the journal and the log.
type standing struct {
	// Each of these is the journal's count at the file's latest change of some kind. Changed
	// covers every change. Reshaped covers its creation, its length and its blocks. Moved covers
	// its names and its rights.
	changed, reshaped, moved int64
	// The file is in the log of Btrfs until loggedUntil. A new file is young, which means that
	// only the log knows of it, until youngUntil.
	loggedUntil, youngUntil time.Duration
	// isNew holds until the move that made the file is durable.
	isNew bool
}

func (d *Device) isYoung(n *inode) bool { return d.kernel.Now() < n.youngUntil }

// inLog reports whether Btrfs would add a move to its log at once. A removal can only
// take back what the log itself has added.
func (d *Device) inLog(m *move) bool {
	logged := func(n *inode) bool { return n != nil && d.kernel.Now() < n.loggedUntil }
	return (logged(m.node) || logged(m.from.dir)) && (m.to.dir != nil || d.isYoung(m.node))
}

// syncPoint is the journal as a sync found it when it began.
type syncPoint struct {
	seq int64
	// These say whether the sync commits the journal of ext4, and that of XFS.
	ext4, xfs bool
}

func (j *journal) beginSync(n *inode, dataOnly bool) syncPoint {
	switch {
	case n.isDir():
		return syncPoint{j.seq, true, n.changed > j.xfs}
	case dataOnly:
		return syncPoint{j.seq, n.reshaped > j.ext4, max(n.reshaped, n.moved) > j.xfs}
	}
	return syncPoint{j.seq, n.changed > j.ext4, n.changed > j.xfs}
}

// commitNames ends a sync of n.
func (d *Device) commitNames(n *inode, began syncPoint) {
	j := &d.journal
	if began.ext4 {
		j.ext4 = max(j.ext4, began.seq)
	}
	if began.xfs {
		j.xfs = max(j.xfs, began.seq)
	}
	if n.changed > j.emptied {
		n.loggedUntil = d.kernel.After(logLifetime)
	}
	if len(j.moves) == 0 {
		return
	}
	switch d.names() {
	case posixNames:
		// The log only serves to tell the reader of a failure what Linux would have kept.
		if d.kernel.Recorded() {
			d.writeLog(n, began.seq)
		}
		covered := func(m move) bool {
			return m.seq <= began.seq && (m.from.dir == n || m.to.dir == n || m.node == n && m.oldRights != nil)
		}
		if n.moves > 0 && slices.ContainsFunc(j.moves, covered) {
			d.commitMoves(func(_ int, m *move) bool { return covered(*m) })
		}
	case linuxNames:
		if d.writeLog(n, began.seq) {
			d.commitMoves(func(_ int, m *move) bool { return j.journaled(m) && j.inSyncedLog(m) })
		}
	case orderedNames:
		if j.journaled(&j.moves[0]) {
			d.commitMoves(func(_ int, m *move) bool { return j.journaled(m) })
		}
	}
}

// committed is how far both ext4 and XFS have got.
func (j *journal) committed() int64 { return min(j.ext4, j.xfs) }

func (j *journal) journaled(m *move) bool { return m.seq <= j.committed() }

func (*journal) inSyncedLog(m *move) bool { return m.logged }

// writeLog marks the moves up to seq that Btrfs commits with a sync of n. It reports
// whether any move may now be marked.
func (d *Device) writeLog(n *inode, seq int64) bool {
	j, newAbove := &d.journal, false
	for dir := n.place.dir; dir != nil; dir = dir.place.dir {
		if dir.isNew {
			newAbove, dir.loggedUntil = true, n.loggedUntil
		}
	}
	if n.moves == 0 && !newAbove && !j.logInUse {
		return false
	}
	// The sync of an old file that has lost a name also covers the directories of that move.
	covered := []*inode{n}
	for i := range j.moves {
		if m := &j.moves[i]; m.node == n && m.from.dir != nil && !d.isYoung(n) {
			covered = append(covered, m.from.dir, cmp.Or(m.to.dir, m.from.dir))
		}
	}
	covered = slices.Compact(covered)
	j.choose(func(_ int, m *move) bool {
		switch {
		case m.seq > seq:
			return m.logged
		case m.inLog, m.node == n, m.exchange && m.replaced == n, m.node.isNew && n.within(m.node):
			return true
		case m.oldRights != nil:
			return m.node.isNew && slices.ContainsFunc(covered, m.node.place.dir.isOrIsNewIn)
		}
		return slices.Contains(covered, m.from.dir) || slices.ContainsFunc(covered, m.to.dir.isOrIsNewIn)
	})
	for i := range j.moves {
		if m := &j.moves[i]; m.keep {
			m.inLog, m.logged = true, true
		}
	}
	j.logInUse = slices.ContainsFunc(j.moves, func(m move) bool { return m.inLog })
	return j.logInUse
}

// isOrIsNewIn reports whether n is dir, or lies below it through new directories alone. On Btrfs
// a sync of dir then covers the entries of n too. N may be nil.
func (n *inode) isOrIsNewIn(dir *inode) bool {
	for n != nil && n != dir && n.isNew {
		n = n.place.dir
	}
	return n == dir
}

// emptyLog is called once everything has been committed.
func (d *Device) emptyLog() {
	j := &d.journal
	j.ext4, j.xfs, j.emptied, j.logInUse = j.seq, j.seq, j.seq, false
	for _, n := range d.inodes {
		n.loggedUntil, n.youngUntil = 0, 0
	}
}

// writeBack makes everything durable.
func (d *Device) writeBack() {
	d.commitMoves(func(int, *move) bool { return true })
	d.emptyLog()
	for _, n := range d.inodes {
		n.data.commit(n.data.version())
		d.recount(n)
	}
}

// boundUndo is called before each change. Removed files and overwritten bytes are held in memory
// while a power loss could bring them back. Once they take too much, everything is made durable,
// so that a full disk costs little more memory than its size.
func (d *Device) boundUndo() {
	if d.undoBytes > min(maxUndoBytes, Capacity-d.blocks*PageSize+maxChange) {
		d.writeBack()
	}
}
