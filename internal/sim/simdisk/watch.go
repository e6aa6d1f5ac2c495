package simdisk

import (
	"iter"
	"slices"
	"syscall"
)

// This file tells watchers what is done to files, with the events of inotify(7) and in
// Linux's order.

// Activity is a set of inotify's bits.
type Activity uint32

const (
	accessed Activity = 1 << iota
	modified
	attributesChanged
	closedAfterWriting
	closedAfterReading
	opened
	movedFrom
	movedTo
	created
	deleted
	selfDeleted
	selfMoved
	ofDirectory Activity = 1 << 30
)

// A Notice is one event on a watched file, or on a name in a watched directory.
type Notice struct {
	Activity Activity
	Name     string
	// Cookie is the same for the two halves of a rename.
	Cookie uint32
	// Unlinked says that the file was used through a descriptor, and its name is gone.
	Unlinked bool
}

// A Watcher hears of files by their inodes' numbers. It may call Unwatch, but must not wait.
type Watcher interface {
	Notify(inode int64, n Notice)
}

// Watch has w hear of the file at a path until Unwatch, or until the boot ends.
func (p *Client) Watch(path Path, onlyDir bool, w Watcher) (inode int64, err error) {
	n, err := p.lookUp(path)
	switch {
	case err != nil:
		return 0, err
	case onlyDir && !n.isDir():
		return 0, syscall.ENOTDIR
	case p.User.check(Read, n) != nil:
		return 0, syscall.EACCES
	}
	if p.watchers == nil {
		p.watchers = map[int64][]Watcher{}
		p.proc.OnKill(func() { p.watchers = nil })
	}
	if !slices.Contains(p.watchers[n.id], w) {
		p.watchers[n.id] = append(p.watchers[n.id], w)
	}
	return n.id, nil
}

// Unwatch undoes Watch. It makes a new list, since notify may be ranging over the old one.
func (d *Device) Unwatch(inode int64, w Watcher) {
	if i := slices.Index(d.watchers[inode], w); i >= 0 {
		d.watchers[inode] = slices.Concat(d.watchers[inode][:i], d.watchers[inode][i+1:])
	}
}

func (d *Device) notify(watched *inode, n Notice) {
	for _, w := range d.watchers[watched.id] {
		w.Notify(watched.id, n)
	}
}

func (a Activity) on(n *inode) Activity {
	if n.isDir() {
		return a | ofDirectory
	}
	return a
}

// A dentry is a file together with the name by which it was reached. That of an open file
// follows renames, and outlasts the name's removal.
type dentry struct {
	node *inode
	slot
	unlinked bool
}

// dentryOf takes what resolve has made of a path.
func dentryOf(path Path, t target) dentry {
	switch {
	case path.Name == "" && path.Dir != nil:
		return path.Dir.name
	case t.special():
		return dentry{t.node, t.node.place, t.node.links == 0}
	}
	return dentry{node: t.node, slot: t.slot}
}

// notifyUse tells the watchers of a file's directory, and then those of the file.
func (d *Device) notifyUse(e dentry, n Notice) {
	if d.watchers == nil || n.Activity == 0 {
		return
	}
	n.Activity = n.Activity.on(e.node)
	if e.dir != nil {
		d.notify(e.dir, Notice{Activity: n.Activity, Name: e.name, Unlinked: n.Unlinked})
	}
	d.notify(e.node, n)
}

func (f *File) notify(a Activity) {
	if f.client.watchers != nil && f.flag&openPath == 0 {
		f.client.notifyUse(f.name, Notice{Activity: a, Unlinked: f.name.unlinked})
	}
}

// NotifyRead reports a readv that has read nothing. Linux tells watchers of that, although it
// says nothing when a plain read gives nothing.
func (f *File) NotifyRead() { f.notify(accessed) }

// notifyClose follows the release of f, which may have been the last to keep a removed
// file, or the removed directories above it.
func (f *File) notifyClose() {
	if f.client.watchers == nil {
		return
	}
	if f.writable() {
		f.notify(closedAfterWriting)
	} else {
		f.notify(closedAfterReading)
	}
	f.client.notifyIfGone(f.node)
	for dir := f.name.dir; dir != nil && dir.links == 0; dir = dir.place.dir {
		f.client.notifyIfGone(dir)
	}
}

// notifyIfGone is called when a file has lost a name or a descriptor.
func (d *Device) notifyIfGone(n *inode) {
	if n.links > 0 || n.opens > 0 || len(d.watchers[n.id]) == 0 {
		return
	}
	for f := range d.openFiles() {
		if f.name.dir.within(n) {
			return
		}
	}
	d.notify(n, Notice{Activity: selfDeleted})
}

func (d *Device) openFiles() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		for _, c := range d.clients {
			for _, f := range c.files {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// followMove brings the dentries of open files up to date.
func (d *Device) followMove(m *move) {
	if m.from.dir == nil || m.node.opens == 0 && (m.replaced == nil || m.replaced.opens == 0) {
		return
	}
	for f := range d.openFiles() {
		switch e := &f.name; {
		case e.unlinked || e.dir == nil:
		case e.slot == m.from && m.to.dir != nil:
			e.slot = m.to
		case e.slot == m.to && m.exchange:
			e.slot = m.from
		case e.slot == m.from, e.slot == m.to:
			e.unlinked = true
		}
	}
}

func (d *Device) notifyMove(m *move) {
	switch n := m.node; {
	case d.watchers == nil || m.oldRights != nil:
	case m.from.dir == nil:
		if m.link {
			d.notify(n, Notice{Activity: attributesChanged})
		}
		d.notify(m.to.dir, Notice{Activity: created.on(n), Name: m.to.name})
	case m.to.dir == nil:
		if !n.isDir() {
			d.notify(n, Notice{Activity: attributesChanged})
		}
		d.notifyIfGone(n)
		d.notify(m.from.dir, Notice{Activity: deleted.on(n), Name: m.from.name})
	case m.exchange:
		d.notifyRename(n, m.from, m.to, nil)
		d.notifyRename(m.replaced, m.to, m.from, nil)
	default:
		d.notifyRename(n, m.from, m.to, m.replaced)
	}
}

func (d *Device) notifyRename(n *inode, from, to slot, replaced *inode) {
	d.lastCookie++
	d.notify(from.dir, Notice{Activity: movedFrom.on(n), Name: from.name, Cookie: d.lastCookie})
	d.notify(to.dir, Notice{Activity: movedTo.on(n), Name: to.name, Cookie: d.lastCookie})
	if replaced != nil {
		d.notify(replaced, Notice{Activity: attributesChanged.on(replaced)})
	}
	d.notify(n, Notice{Activity: selfMoved})
	if replaced != nil {
		d.notifyIfGone(replaced)
	}
}
