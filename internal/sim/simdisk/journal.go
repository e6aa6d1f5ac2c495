package simdisk

import "slices"

// move is a change of name: a creation if it comes from nowhere, a removal if it
// goes there, and otherwise a rename.
type move struct {
	node     *inode
	from, to slot
	replaced *inode
	seq      int64
	keep     bool
}

// journal lists the moves that are not yet durable, oldest first.
type journal struct {
	moves []move
	seq   int64 // of the latest move
}

func (d *Device) move(n *inode, from, to slot) {
	j := &d.journal
	if len(j.moves) >= maxUnsynced {
		j.moves = slices.Delete(j.moves, 0, len(j.moves)/2)
	}
	j.seq++
	m := move{node: n, from: from, to: to, seq: j.seq}
	if from.dir != nil {
		delete(from.dir.entries, from.name)
		from.dir.modTime = d.clock.Now()
	}
	if to.dir == nil {
		d.release(n)
	} else {
		if m.replaced = to.dir.entries[to.name]; m.replaced != nil {
			d.release(m.replaced)
		}
		to.put(n)
		to.dir.modTime = d.clock.Now()
	}
	j.moves = append(j.moves, m)
}

func (d *Device) release(n *inode) {
	n.removed = true
	d.used -= n.data.size
}

func (s slot) put(n *inode) {
	s.dir.entries[s.name], n.place, n.removed = n, s, false
}

func (m *move) undo() {
	if m.replaced != nil {
		m.to.put(m.replaced)
	} else if m.to.dir != nil {
		delete(m.to.dir.entries, m.to.name)
	}
	if m.from.dir != nil {
		m.from.put(m.node)
	}
}

// needsAllEarlier holds for the moves that, kept alone, could strand a durable
// file: in a directory that is gone, was never made, or lies inside itself.
func (m *move) needsAllEarlier() bool {
	if m.to.dir == nil {
		return m.node.isDir()
	}
	return m.from.dir != nil && m.from.dir != m.to.dir
}

func (m *move) String() string {
	switch {
	case m.from.dir == nil:
		return "create " + m.to.String()
	case m.to.dir == nil:
		return "remove " + m.from.String()
	}
	return "rename " + m.from.String() + " to " + m.to.String()
}

// commit makes the chosen moves durable, with the earlier ones that they rest
// on. Those that remain can then still be undone, latest first.
func (j *journal) commit(chosen func(i int, m *move) bool) {
	needed, all := map[slot]bool{}, false
	for i := len(j.moves) - 1; i >= 0; i-- {
		m := &j.moves[i]
		if m.keep = all || needed[m.from] || needed[m.to] || chosen(i, m); m.keep {
			needed[m.from], needed[m.to] = m.from.dir != nil, m.to.dir != nil
			all = all || m.needsAllEarlier()
		}
	}
	j.moves = slices.DeleteFunc(j.moves, func(m move) bool { return m.keep })
}

// commitDir commits the moves in and out of dir, up to seq.
func (j *journal) commitDir(dir *inode, seq int64) {
	j.commit(func(_ int, m *move) bool { return m.seq <= seq && (m.from.dir == dir || m.to.dir == dir) })
}
