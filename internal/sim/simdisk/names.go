package simdisk

import (
	"cmp"
	"io/fs"
	"os"
	"syscall"
)

const maxLinks = 65000 // ext4's

func (d *Device) roomForInode(at slot) error {
	if len(d.inodes) >= MaxInodes {
		return syscall.ENOSPC
	}
	return d.roomForName(at)
}

func (d *Device) roomForName(at slot) error {
	if err := d.needRoom("create", at); err != nil {
		return err
	}
	return d.metadataError("create", at)
}

func (p *Client) create(at slot, mode fs.FileMode, target string) (*inode, error) {
	if err := p.User.checkCreate(at.dir); err != nil {
		return nil, err
	}
	if err := p.roomForInode(at); err != nil {
		return nil, err
	}
	n := p.newInode(mode)
	n.target = target
	p.User.adopt(n, at.dir)
	p.move(move{node: n, to: at})
	p.announce(didCreate, n, sumOfName(at)^sumOfName(slot{n, target})<<1^int64(mode))
	return n, nil
}

func (p *Client) createAt(path Path, mode fs.FileMode, target string) (st Stat, err error) {
	err = p.call(func() error {
		at, err := p.vacancy(path, mode.IsDir())
		if err != nil {
			return err
		}
		n, err := p.create(at, mode, target)
		if err == nil {
			st = n.stat()
		}
		return err
	})
	return st, err
}

// Mkdir makes a directory.
func (p *Client) Mkdir(path Path, perm fs.FileMode) error {
	_, err := p.createAt(path, fs.ModeDir|p.permitted(perm)&^(fs.ModeSetuid|fs.ModeSetgid), "")
	return err
}

// Mknod makes an empty file of the mode's type, such as a socket or a named pipe.
// What lies behind such a name is for the caller to keep, by the inode's number.
func (p *Client) Mknod(path Path, mode fs.FileMode) (Stat, error) {
	return p.createAt(path, mode.Type()|p.permitted(mode), "")
}

// Symlink makes a symbolic link to target.
func (p *Client) Symlink(target string, path Path) error {
	err := checkPath(target)
	if err == nil {
		_, err = p.createAt(path, fs.ModeSymlink|fs.ModePerm, target)
	}
	return err
}

// Link gives a file one more name.
func (p *Client) Link(old, path Path) error {
	return p.call(func() error {
		n, err := p.find(old)
		if err != nil {
			return err
		}
		at, err := p.vacancy(path, false)
		unnamed := old.Name == "" && old.Dir != nil && old.Dir.flag&(openUnnamed|os.O_EXCL) == openUnnamed
		switch {
		case err != nil:
			return err
		case at.dir.links == 0:
			return syscall.ENOENT
		case !p.User.mayLink(n):
			return syscall.EPERM
		case p.User.checkCreate(at.dir) != nil:
			return syscall.EACCES
		case n.isDir():
			return syscall.EPERM
		case n.links == 0 && !unnamed:
			return syscall.ENOENT
		case n.links >= maxLinks:
			return syscall.EMLINK
		}
		if err := p.roomForName(at); err != nil {
			return err
		}
		if unnamed {
			old.Dir.flag &^= openUnnamed // It can be named only once.
		}
		p.emitMove(didCreate, move{node: n, to: at, link: true})
		return nil
	})
}

func (d *Device) emitMove(a *action, m move) {
	var text string
	if d.kernel.Recording() {
		text = m.String()
	}
	var sum int64
	for _, s := range [...]slot{m.from, m.to} {
		if s.dir != nil {
			sum = sum*31 + sumOfName(s)
		}
	}
	d.move(m)
	d.emit(a, m.node, sum, text)
}

// Unlink removes a name that is not a directory's.
func (p *Client) Unlink(path Path) error { return p.call(func() error { return p.unlink(path) }) }

func (p *Client) unlink(path Path) error {
	t, err := p.resolve(path, neverFollow)
	switch err := cmp.Or(err, t.missing()); {
	case err != nil:
		return err
	case t.special() || t.wantDir:
		return syscall.EISDIR
	}
	return p.removeAs(false, t)
}

// Rmdir removes an empty directory.
func (p *Client) Rmdir(path Path) error { return p.call(func() error { return p.rmdir(path) }) }

func (p *Client) rmdir(path Path) error {
	t, err := p.resolve(path, neverFollow)
	switch {
	case err != nil:
		return err
	case t.node == nil:
		return syscall.ENOENT
	case t.name == "":
		return syscall.EBUSY
	case t.name == ".":
		return syscall.EINVAL
	case t.name == "..":
		return syscall.ENOTEMPTY
	}
	return p.removeAs(true, t)
}

func (p *Client) removeAs(dir bool, t target) error {
	if err := cmp.Or(p.User.checkRemove(t), checkType(dir, t.node)); err != nil {
		return err
	}
	return p.remove(t.slot)
}

// checkType is for a call that removes or replaces n, and must know if it is a directory.
func checkType(dir bool, n *inode) error {
	switch {
	case dir == n.isDir():
		return nil
	case dir:
		return syscall.ENOTDIR
	}
	return syscall.EISDIR
}

func (d *Device) remove(at slot) error {
	n := at.dir.entries[at.name]
	d.copyAllUp(n)
	if len(n.entries) > 0 {
		return syscall.ENOTEMPTY
	}
	err := d.metadataError("remove", at)
	if err == nil {
		d.emitMove(didRemove, move{node: n, from: at})
	}
	return err
}

// RenameMode says what Rename does with a file that has the new name.
type RenameMode int

const (
	Replace RenameMode = iota
	NoReplace
	Exchange
)

// Rename is renameat2.
func (p *Client) Rename(old, path Path, mode RenameMode) error {
	return p.call(func() error { return p.rename(old, path, mode) })
}

func (p *Client) rename(old, path Path, mode RenameMode) error {
	from, err := p.resolve(old, neverFollow)
	if err != nil {
		return err
	}
	to, err := p.resolve(path, neverFollow)
	if err != nil {
		return err
	}
	if err := checkRename(from, to, mode); err != nil || from.node == to.node {
		return err
	}
	if err := p.checkMove(from, to, mode == Exchange); err != nil {
		return err
	}
	err = p.metadataError("rename", from.slot)
	if err == nil {
		p.emitMove(didRename, move{node: from.node, from: from.slot, to: to.slot, exchange: mode == Exchange})
	}
	return err
}

// checkRename makes Linux's checks of the two paths, in its order.
func checkRename(from, to target, mode RenameMode) error {
	switch {
	case !from.special() && to.special() && mode == NoReplace:
		return syscall.EEXIST
	case from.special() || to.special():
		return syscall.EBUSY
	case from.node == nil, to.dir.links == 0, to.node == nil && mode == Exchange:
		return syscall.ENOENT
	case to.node != nil && mode == NoReplace:
		return syscall.EEXIST
	case mode == Exchange && to.missing() != nil,
		!from.node.isDir() && (from.wantDir || to.wantDir && mode != Exchange):
		return syscall.ENOTDIR
	case to.dir.within(from.node), mode == Exchange && from.dir.within(to.node):
		return syscall.EINVAL
	case to.node == nil || to.node == from.node || mode == Exchange:
		return nil
	case from.dir.within(to.node):
		return syscall.ENOTEMPTY
	}
	return nil
}

// checkMove makes the checks that follow those of checkRename, on the files themselves.
func (p *Client) checkMove(from, to target, exchange bool) error {
	u := &p.User
	// A directory that gets another parent has its ".." rewritten.
	checkReparent := func(n *inode) error {
		if n.isDir() && from.dir != to.dir {
			return u.check(Write, n)
		}
		return nil
	}
	switch {
	case to.node == nil:
		return cmp.Or(u.checkRemove(from), u.checkCreate(to.dir), checkReparent(from.node))
	case exchange:
		return cmp.Or(u.checkRemove(from), u.checkRemove(to), checkReparent(from.node), checkReparent(to.node))
	}
	err := cmp.Or(u.checkRemove(from), u.checkRemove(to), checkType(from.node.isDir(), to.node), checkReparent(from.node))
	p.copyAllUp(to.node)
	if err == nil && len(to.node.entries) > 0 {
		return syscall.ENOTEMPTY
	}
	return err
}
