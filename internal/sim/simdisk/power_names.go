package simdisk

import (
	"math"
	"slices"
)

// This file decides which changes of names survive a power loss. See commit.go for
// what ext4, XFS and Btrfs promise.

// settleNames returns the journal's count at the first change of a name or a length
// that is lost. Under POSIX, which promises no order, it returns 0.
func (l powerLoss) settleNames() (firstLost int64) {
	j := &l.journal
	if l.names() == posixNames {
		l.chooseAnyNames()
	} else {
		firstLost = l.chooseInOrder()
	}
	unsynced := len(j.moves)
	l.commitChosen()
	if len(j.moves) < unsynced {
		l.kernel.Tally(keptName)
	}
	for _, m := range slices.Backward(j.moves) {
		l.kernel.Tally(lostName)
		l.emit(didDamage, m.node, 0, l.sayf("power loss undid %s: %s", &m, m.whyLost()))
		m.undo()
	}
	l.commitMoves(func(int, *move) bool { return true })
	return firstLost
}

func (l powerLoss) chooseAnyNames() {
	j := &l.journal
	if len(j.moves) == 0 {
		return
	}
	s, r := l.style(), l.origin.Split(0)
	prefix := r.IntN(len(j.moves) + 1)
	j.choose(func(i int, _ *move) bool {
		return s == keepAll || s == keepPrefix && i < prefix || s == scatter && r.IntN(2) == 0
	})
	if m := j.wronglyLost(j.journaled); m != nil && j.wronglyLost(j.inSyncedLog) != nil {
		l.noteWeakness(l.sayf("ext4, XFS and Btrfs would not have undone %s like this, but disk.names=posix allows it", m))
	}
}

// wronglyLost returns a move that is not chosen, although a file system had committed
// it, or must have done so before a later one that is chosen.
func (j *journal) wronglyLost(committed func(*move) bool) *move {
	var first *move
	for i := range j.moves {
		switch m := &j.moves[i]; {
		case !m.keep && committed(m):
			return m
		case !m.keep && first == nil:
			first = m
		case m.keep && first != nil && !committed(m):
			return first
		}
	}
	return nil
}

// chooseInOrder picks a design of file system, as commit.go describes. It keeps the changes that
// this design has committed, and the others up to a random point in their order.
func (l powerLoss) chooseInOrder() (firstLost int64) {
	j := &l.journal
	firstLost = math.MaxInt64
	committed, atRisk := j.journaled, l.atRisk(j.journaled, j.committed())
	var onBtrfs []int64
	if l.names() == linuxNames {
		onBtrfs = l.atRisk(j.inSyncedLog, 0)
	}
	if len(atRisk)+len(onBtrfs) > 0 {
		s, r := l.style(), l.origin.Split(0)
		btrfs := l.names() == linuxNames && r.IntN(2) == 0
		if s == loseAll && includes(atRisk, onBtrfs) != includes(onBtrfs, atRisk) {
			btrfs = includes(onBtrfs, atRisk) // One design loses all that the other does, and more.
		}
		if btrfs {
			committed, atRisk = j.inSyncedLog, onBtrfs
		}
		// A lost change takes later appends with it. So that those can be torn instead,
		// nothing is lost here in about half of all cases.
		kept := len(atRisk)
		if s == loseAll {
			kept = 0
		} else if s != keepAll && r.IntN(3) != 0 {
			kept = r.IntN(kept + 1)
		}
		if kept < len(atRisk) {
			firstLost = atRisk[kept]
		}
	}
	j.choose(func(_ int, m *move) bool { return m.seq < firstLost || committed(m) })
	return firstLost
}

// includes reports whether a sorted list has every element of another.
func includes(list, other []int64) bool {
	return !slices.ContainsFunc(other, func(seq int64) bool {
		_, found := slices.BinarySearch(list, seq)
		return !found
	})
}

// atRisk lists, in order, the moves that are not committed, and the changes of length
// after the given count.
func (d *Device) atRisk(committed func(*move) bool, after int64) (seqs []int64) {
	for i := range d.journal.moves {
		if m := &d.journal.moves[i]; !committed(m) {
			seqs = append(seqs, m.seq)
		}
	}
	for _, n := range d.inodes {
		for i := range n.data.unsynced {
			if u := &n.data.unsynced[i]; u.length == 0 && !u.synced() && u.seq > after {
				seqs = append(seqs, u.seq)
			}
		}
	}
	slices.Sort(seqs)
	return seqs
}
