package simdisk

import "slices"

// move is a change of name: a creation or a new link if it comes from nowhere, a
// removal if it goes there, and otherwise a rename.
type move struct {
	node     *inode
	from, to slot
	replaced *inode
	// exchange sends what was replaced to from, in place of removing it.
	exchange bool
	// link says that node is not new, though it comes from nowhere.
	link bool
	seq  int64
	keep bool
}

// journal lists the moves that are not yet durable, oldest first.
type journal struct {
	moves []move
	seq   int64 // of the latest move
}

func (d *Device) move(m move) {
	j := &d.journal
	if len(j.moves) >= maxUnsynced {
		d.commitMoves(func(i int, _ *move) bool { return i < maxUnsynced/2 })
	}
	j.seq++
	m.seq = j.seq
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
	for _, n := range m.inodes() {
		if n != nil {
			n.moves++
			n.Changed = d.clock.Now()
			d.recount(n)
		}
	}
	j.moves = append(j.moves, m)
}

// inodes are those that undo needs. Some may be nil.
func (m *move) inodes() [4]*inode { return [...]*inode{m.node, m.replaced, m.from.dir, m.to.dir} }

func (m *move) undo() {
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
		return m.node.isDir()
	}
	return m.from.dir != nil && m.from.dir != m.to.dir
}

func (m *move) String() string {
	switch {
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

// commitMoves makes the chosen moves durable, with the earlier ones of the same
// names and files. Those that remain can then still be undone, latest first.
func (d *Device) commitMoves(chosen func(i int, m *move) bool) {
	j := &d.journal
	if len(j.moves) == 0 {
		return
	}
	slots, nodes := map[slot]bool{}, map[*inode]bool{}
	all, ordered := false, d.names() == orderedNames
	for i := len(j.moves) - 1; i >= 0; i-- {
		m := &j.moves[i]
		if m.keep = all || slots[m.from] || slots[m.to] || nodes[m.node] || chosen(i, m); m.keep && !all {
			slots[m.from], slots[m.to] = m.from.dir != nil, m.to.dir != nil
			nodes[m.node], nodes[m.replaced] = true, true
			all = ordered || m.needsAllEarlier()
		}
	}
	j.moves = slices.DeleteFunc(j.moves, func(m move) bool {
		for _, n := range m.inodes() {
			if m.keep && n != nil {
				n.moves--
				d.release(n)
			}
		}
		return m.keep
	})
}

// commitNames commits the moves, up to seq, that a sync of n covers. Without
// renames, it leaves out those of n itself, as fdatasync does.
func (d *Device) commitNames(n *inode, seq int64, renames bool) {
	if len(d.journal.moves) == 0 {
		return
	}
	path := d.names() >= linuxNames
	if n.moves == 0 && (!path || n.place.dir == nil || !n.place.dir.pathMayBeUnsynced()) || !path && !n.isDir() {
		return
	}
	d.commitMoves(func(_ int, m *move) bool {
		switch {
		case m.seq > seq:
			return false
		case m.from.dir == n || m.to.dir == n:
			return true
		case !path:
			return false
		case m.node == n || m.exchange && m.replaced == n:
			return renames || m.from.dir == nil
		}
		return m.node.isDir() && n.within(m.node)
	})
}

func (n *inode) pathMayBeUnsynced() bool {
	for ; n.place.dir != nil; n = n.place.dir {
		if n.moves > 0 {
			return true
		}
	}
	return false
}

// writeBack makes everything durable.
func (d *Device) writeBack() {
	d.commitMoves(func(int, *move) bool { return true })
	for _, n := range d.inodes {
		n.data.commit(n.data.version())
		d.recount(n)
	}
}

// boundUndo precedes a change. Removed files, like overwritten bytes, are held in
// memory for as long as power loss could bring them back, but not so many that a
// full disk would cost much more than its size.
func (d *Device) boundUndo() {
	if d.undoBytes > min(maxUndoBytes, Capacity-d.blocks*PageSize+maxChange) {
		d.writeBack()
	}
}
