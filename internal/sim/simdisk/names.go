package simdisk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// call runs an operation on names, and then takes its time.
func (p *procFS) call(op func() error) error {
	if err := p.enter(); err != nil {
		return err
	}
	err := op()
	p.spend()
	return err
}

func (d *Device) create(at slot, mode fs.FileMode) (*inode, error) {
	if err := d.reserve(0); err != nil {
		return nil, err
	}
	if d.fails(d.faults.metadata) {
		return nil, syscall.EIO
	}
	n := d.newInode(mode)
	d.move(n, slot{}, at)
	d.announce(didCreate, n)
	return n, nil
}

func (p *procFS) Mkdir(name string, perm fs.FileMode) error {
	return pathError("mkdir", name, p.call(func() error {
		t, err := p.resolve(name)
		if err != nil {
			return err
		}
		if t.node != nil {
			return syscall.EEXIST
		}
		_, err = p.create(t.slot, fs.ModeDir|perm.Perm())
		return err
	}))
}

func (p *procFS) MkdirAll(name string, perm fs.FileMode) error {
	if len(name) > maxPath {
		return pathError("mkdir", name, syscall.ENAMETOOLONG)
	}
	if info, err := p.Stat(name); err == nil {
		if info.IsDir() {
			return nil
		}
		return pathError("mkdir", name, syscall.ENOTDIR)
	}
	if end := strings.LastIndex(strings.TrimRight(filepath.ToSlash(name), "/"), "/"); end > 0 {
		if err := p.MkdirAll(name[:end], perm); err != nil {
			return err
		}
	}
	err := p.Mkdir(name, perm)
	if errors.Is(err, fs.ErrExist) {
		// Another task made it meanwhile, or the name ends in dots.
		if _, findErr := p.find(name + "/"); findErr == nil {
			return nil
		}
	}
	return err
}

func (p *procFS) Remove(name string) error {
	return pathError("remove", name, p.call(func() error {
		t, err := p.find(name)
		switch {
		case err != nil:
			return err
		case t.name == "":
			return syscall.EBUSY
		case t.name == ".":
			return syscall.EINVAL
		case t.name == "..":
			return syscall.ENOTEMPTY
		}
		return p.remove(t.node)
	}))
}

func (d *Device) remove(n *inode) error {
	switch {
	case n.removed:
		return nil
	case len(n.entries) > 0:
		return syscall.ENOTEMPTY
	case n == d.root:
		return syscall.EBUSY
	case d.fails(d.faults.metadata):
		return syscall.EIO
	}
	d.move(n, n.place, slot{})
	d.announce(didRemove, n)
	return nil
}

func (p *procFS) RemoveAll(name string) error {
	slashed := filepath.ToSlash(name)
	if slashed == "." || strings.HasSuffix(slashed, "/.") {
		return pathError("RemoveAll", name, syscall.EINVAL)
	}
	if err := p.enter(); err != nil {
		return pathError("unlinkat", name, err)
	}
	t, err := p.resolve(name)
	if err == nil && t.node != nil {
		err = p.removeTree(t.node)
	} else {
		p.spend()
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return pathError("unlinkat", name, err)
}

// removeTree takes one call for each name, so that a crash can interrupt it. It
// spares what another task renames meanwhile.
func (p *procFS) removeTree(n *inode) error {
	at := n.place
	for _, name := range n.names() {
		if child := n.entries[name]; child != nil {
			if err := p.removeTree(child); err != nil {
				return err
			}
		}
	}
	return p.call(func() error {
		if n.place != at {
			return nil
		}
		return p.remove(n)
	})
}

func (p *procFS) Rename(oldName, newName string) error {
	if err := p.call(func() error { return p.rename(oldName, newName) }); err != nil {
		return &os.LinkError{Op: "rename", Old: oldName, New: newName, Err: err}
	}
	return nil
}

func (d *Device) rename(oldName, newName string) error {
	from, err := d.resolve(oldName)
	if err != nil {
		return err
	}
	to, err := d.resolve(newName)
	if err != nil {
		return err
	}
	if err := checkRename(from, to, oldName == newName); err != nil || from.node == to.node {
		return err
	}
	if d.fails(d.faults.metadata) {
		return syscall.EIO
	}
	d.move(from.node, from.slot, to.slot)
	d.emit(didRename, from.node, to.dir.id, d.sayf("rename %s to %s", from.slot, to.slot))
	return nil
}

func checkRename(from, to target, sameText bool) error {
	// Unlike rename(2), package os never replaces a directory.
	if to.node != nil && to.node.isDir() {
		if err := from.missing(); err != nil {
			return err
		}
		if sameText || from.node != to.node {
			return syscall.EEXIST
		}
	}
	switch {
	case from.special() || to.special():
		return syscall.EBUSY
	case from.node == nil:
		return syscall.ENOENT
	case !from.node.isDir() && (from.wantDir || to.wantDir):
		return syscall.ENOTDIR
	case to.dir.within(from.node):
		return syscall.EINVAL
	case from.node.isDir() && to.node != nil && !to.node.isDir():
		return syscall.ENOTDIR
	}
	return nil
}
