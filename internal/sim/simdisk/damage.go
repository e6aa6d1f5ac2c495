package simdisk

import (
	"bytes"
	"path"
	"slices"
)

// StoredFile is a regular file that the host's programs have made or changed.
type StoredFile struct {
	Name string // from the root, with no leading slash
	// Used is its length without the zeros at its end, which are mostly space
	// that a program has set aside.
	Used int64
}

// StoredFiles lists the files that damage is aimed at, in a fixed order. It leaves out
// those that the test installed and no program has changed, such as configuration.
func (d *Device) StoredFiles() []StoredFile {
	if d.volume == nil {
		return nil
	}
	var files []StoredFile
	var visit func(dir *inode, at string)
	visit = func(dir *inode, at string) {
		for _, name := range dir.names() {
			switch n := dir.entries[name]; {
			case n.isDir():
				visit(n, path.Join(at, name))
			case n.Mode.IsRegular() && (n.data.version() > 0 || n.data.size == 0):
				files = append(files, StoredFile{path.Join(at, name), n.data.used()})
			}
		}
	}
	visit(d.root, "")
	return files
}

// used is the offset after the last byte that is not zero.
func (p *pages) used() int64 {
	for _, g := range slices.Backward(p.groups) {
		for i, pg := range slices.Backward(g.pages) {
			if pg != nil && *pg != zeros {
				return (g.number*groupPages+int64(i))*PageSize + int64(len(bytes.TrimRight(pg[:], "\x00")))
			}
		}
	}
	return 0
}

// FileSize returns the length of a regular file, if there is one of that name.
func (d *Device) FileSize(name string) (size int64, ok bool) {
	t, err := d.findAsRoot(name, neverFollow)
	if err != nil || !t.node.Mode.IsRegular() {
		return 0, false
	}
	return t.node.data.size, true
}

// atRest returns a file that FileSize has found, once the disk has written back all
// that it had in its cache. Damage then cannot be undone or hidden, and nothing else
// is lost with it. The host's process must be dead.
func (d *Device) atRest(name string) target {
	d.writeBack()
	t, _ := d.findAsRoot(name, neverFollow)
	d.evict(t.node)
	return t
}

// FlipBit flips one bit of a file for good.
func (d *Device) FlipBit(name string, off int64, bit int) {
	n := d.atRest(name).node
	d.flip(n, off, bit)
	d.emit(didDamage, n, off<<3|int64(bit), d.sayf("bit %d of byte %d of %s flipped; it has %d bytes", bit, off, name, n.data.size))
}

// flip changes a stored bit directly, so that no undo record can bring it back.
func (d *Device) flip(n *inode, off int64, bit int) {
	b := n.data.slice(off, 1)
	b[0] ^= 1 << bit
	n.data.write(b, off)
	d.recount(n)
	n.mirrorChange(change{off: off, data: b})
}

// CutFile shortens a file for good.
func (d *Device) CutFile(name string, size int64) {
	n := d.atRest(name).node
	d.emit(didDamage, n, size, d.sayf("%s was cut from %d bytes to %d", name, n.data.size, size))
	n.data.resize(size)
	n.reserved = min(n.reserved, size)
	d.recount(n)
}

// LoseFile removes a file for good.
func (d *Device) LoseFile(name string) {
	t := d.atRest(name)
	d.emit(didDamage, t.node, -1, d.sayf("%s was lost, with its %d bytes", name, t.node.data.size))
	d.release(t.take())
}
