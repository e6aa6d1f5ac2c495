package simdisk

import (
	"io/fs"
	"syscall"
	"time"
)

// lookUp is find for a call that the cache serves.
func (p *Process) lookUp(path Path) (*inode, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	p.spendCached()
	return p.find(path)
}

// Stat describes the file at a path.
func (p *Process) Stat(path Path) (Stat, error) {
	n, err := p.lookUp(path)
	if err != nil {
		return Stat{}, err
	}
	return n.stat(), nil
}

// Readlink returns the target of a symbolic link.
func (p *Process) Readlink(path Path) (string, error) {
	path.NoFollow = true
	switch n, err := p.lookUp(path); {
	case err != nil:
		return "", err
	case n.isSymlink():
		return n.target, nil
	case path.Name == "":
		return "", syscall.ENOENT
	}
	return "", syscall.EINVAL
}

func (p *Process) setAttribute(path Path, verb string, set func(*inode)) error {
	return p.call(func() error {
		n, err := p.find(path)
		if err == nil && verb == "chmod" && n.isSymlink() {
			err = syscall.EOPNOTSUPP
		}
		if err == nil {
			set(n)
			n.Changed = p.clock.Now()
			p.emit(didSetAttr, n, int64(n.Mode)^int64(n.UID^n.GID<<16)<<32^n.Modified.UnixNano(), p.sayf("%s %s", verb, n))
		}
		return err
	})
}

// Chmod sets a file's permissions.
func (p *Process) Chmod(path Path, perm fs.FileMode) error {
	return p.setAttribute(path, "chmod", func(n *inode) { n.Mode = n.Mode.Type() | perm&permissions })
}

// SameID leaves an owner or a group as it is.
const SameID = ^uint32(0)

// Chown sets a file's owner and group.
func (p *Process) Chown(path Path, uid, gid uint32) error {
	const groupMayRun = 0o010
	return p.setAttribute(path, "chown", func(n *inode) {
		if uid != SameID {
			n.UID = uid
		}
		if gid != SameID {
			n.GID = gid
		}
		if !n.isDir() {
			if n.Mode &^= fs.ModeSetuid; n.Mode&groupMayRun != 0 {
				n.Mode &^= fs.ModeSetgid
			}
		}
	})
}

// Chtimes sets those of a file's times that are not nil.
func (p *Process) Chtimes(path Path, accessed, modified *time.Time) error {
	return p.setAttribute(path, "set the times of", func(n *inode) {
		if accessed != nil {
			n.Accessed = *accessed
		}
		if modified != nil {
			n.Modified = *modified
		}
	})
}

// Truncate sets the length of the file at a path.
func (p *Process) Truncate(path Path, size int64) error {
	if size < 0 {
		return syscall.EINVAL
	}
	return p.call(func() error {
		switch n, err := p.find(path); {
		case err != nil:
			return err
		case n.isDir():
			return syscall.EISDIR
		case !n.Mode.IsRegular():
			return syscall.EINVAL
		default:
			return p.truncate(n, size)
		}
	})
}
