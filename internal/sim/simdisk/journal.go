package simdisk

import "slices"

// move is a change of name: a creation or a new link if it comes from nowhere, a
// removal if it goes there, and otherwise a rename. A change of a file's rights is a move
// from nowhere to nowhere.
type move struct {
	node     *inode
	from, to slot
	replaced *inode
	// exchange sends what was replaced to from, in place of removing it.
	exchange bool
	// link says that node is not new, though it comes from nowhere.
	link      bool
	oldRights *rights

	seq int64
	// inLog says that Btrfs would commit it with the next sync, and logged that it has.
	inLog, logged bool
	keep          bool // see choose
}

// journal lists the moves that are not yet durable, oldest first.
type journal struct {
	moves []move
	// seq counts all changes, of files' contents as well as of names. Ext4 and xfs are the counts
	// up to which those have committed, and emptied is the count at which Btrfs last emptied its
	// log.
	seq, ext4, xfs, emptied int64
	logInUse                bool // some move may be inLog
}

func (j *journal) count() int64 {
	j.seq++
	return j.seq
}

func (d *Device) move(m move) {
	j := &d.journal
	if len(j.moves) >= maxUnsynced {
		d.commitMoves(func(i int, _ *move) bool { return i < maxUnsynced/2 })
	}
	m.inLog = m.oldRights == nil && d.inLog(&m)
	j.logInUse = j.logInUse || m.inLog
	if m.from.dir != nil {
		m.from.take()
		d.touch(m.from.dir)
	}
	if m.to.dir != nil {
		m.replaced = m.to.take()
		m.to.put(m.node)
		d.touch(m.to.dir)
	}
	if m.exchange {
		m.from.put(m.replaced)
	}
	m.seq = j.count()
	if m.creates() {
		m.node.isNew, m.node.reshaped, m.node.youngUntil = true, m.seq, d.kernel.After(logLifetime)
	}
	for _, n := range m.inodes() {
		if n != nil {
			n.moves++
			n.Changed, n.changed, n.moved = d.clock.Now(), m.seq, m.seq
			d.recount(n)
		}
	}
	j.moves = append(j.moves, m)
	d.followMove(&m)
	d.notifyMove(&m)
}

// inodes are those that undo needs. Some may be nil.
func (m *move) inodes() [4]*inode { return [...]*inode{m.node, m.replaced, m.from.dir, m.to.dir} }

func (m *move) creates() bool { return m.from.dir == nil && m.to.dir != nil && !m.link }

func (m *move) undo() {
	if m.oldRights != nil {
		m.node.rights = *m.oldRights
	}
	if m.exchange {
		m.from.take()
	}
	if m.to.dir != nil {
		m.to.take()
	}
	if m.replaced != nil {
		m.to.put(m.replaced)
	}
	if m.from.dir != nil {
		m.from.put(m.node)
	}
}

// needsAllEarlier holds for the moves that, kept alone, could strand a durable
// file: in a directory that is gone, was never made, or lies inside itself.
func (m *move) needsAllEarlier() bool {
	switch {
	case m.link, m.replaced != nil && m.replaced.isDir():
		return true
	case m.to.dir == nil:
		return m.from.dir != nil && m.node.isDir()
	}
	return m.from.dir != nil && m.from.dir != m.to.dir
}

func (m *move) String() string {
	switch {
	case m.oldRights != nil:
		return "the change of owner or mode of " + m.node.String()
	case m.link:
		return "link " + m.to.String()
	case m.from.dir == nil:
		return "create " + m.to.String()
	case m.to.dir == nil:
		return "remove " + m.from.String()
	case m.exchange:
		return "exchange " + m.from.String() + " and " + m.to.String()
	}
	return "rename " + m.from.String() + " to " + m.to.String()
}

func (m *move) whyLost() string {
	if m.oldRights != nil {
		return "it was not synced"
	}
	return "the directory was not synced"
}

// choose sets keep on the chosen moves, and on the earlier ones that they depend on because they
// touch the same names or files. The rest can then be undone, latest first.
func (j *journal) choose(chosen func(i int, m *move) bool) {
	slots, nodes := map[slot]bool{}, map[*inode]bool{}
	all := false
	for i := len(j.moves) - 1; i >= 0; i-- {
		m := &j.moves[i]
		m.keep = all || slots[m.from] || slots[m.to] || nodes[m.node] || chosen(i, m)
		if m.keep && !all {
			slots[m.from], slots[m.to] = m.from.dir != nil, m.to.dir != nil
			nodes[m.node], nodes[m.replaced] = true, true
			all = m.needsAllEarlier()
		}
	}
}

// commitMoves makes the chosen moves durable, with those that they need.
func (d *Device) commitMoves(chosen func(i int, m *move) bool) {
	d.journal.choose(chosen)
	d.commitChosen()
}

func (d *Device) commitChosen() {
	d.journal.moves = slices.DeleteFunc(d.journal.moves, func(m move) bool {
		if !m.keep {
			return false
		}
		m.node.isNew = m.node.isNew && !m.creates()
		for _, n := range m.inodes() {
			if n != nil {
				n.moves--
				d.release(n)
			}
		}
		return true
	})
}
