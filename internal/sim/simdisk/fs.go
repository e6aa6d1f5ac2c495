package simdisk

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dst/dst/detsim/disk"
	"github.com/dst/dst/internal/sim/kernel"
)

var errDead = errors.New("the process has ended")

// procFS is the disk as one process uses it. Its errors are those of package os
// on Linux. Permissions are recorded, but not enforced.
type procFS struct {
	*Device
	proc *kernel.Proc
}

func (p *procFS) dead() bool { return p.proc.Dead() || p.kernel.CallerIsDead() }

// enter begins each call that needs the disk.
func (p *procFS) enter() error {
	if p.stalls > 0 && !p.dead() {
		p.awaitUnstall()
	}
	if p.dead() {
		return errDead
	}
	if p.volume == nil {
		p.format()
	}
	return nil
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

func (p *procFS) Open(name string) (disk.File, error) { return p.OpenFile(name, os.O_RDONLY, 0) }

func (p *procFS) Create(name string) (disk.File, error) {
	return p.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
}

func (p *procFS) OpenFile(name string, flag int, perm fs.FileMode) (disk.File, error) {
	f, err := p.open(name, flag, perm)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (p *procFS) open(name string, flag int, perm fs.FileMode) (*file, error) {
	f := &file{fs: p, name: name, flag: flag}
	err := p.call(func() (err error) {
		if f.node, err = p.openInode(name, flag, perm); err == nil {
			f.failedSyncs = f.node.failedSyncs
		}
		return err
	})
	return f, pathError("open", name, err)
}

func (d *Device) openInode(name string, flag int, perm fs.FileMode) (*inode, error) {
	t, err := d.resolve(name)
	if err != nil {
		return nil, err
	}
	if flag&os.O_CREATE != 0 {
		switch {
		case t.wantDir && !t.special():
			return nil, syscall.EISDIR
		case t.node == nil:
			return d.create(t.slot, perm.Perm())
		case flag&os.O_EXCL != 0:
			return nil, syscall.EEXIST
		}
	}
	if err := t.missing(); err != nil {
		return nil, err
	}
	if t.node.isDir() && flag&(os.O_WRONLY|os.O_RDWR|os.O_CREATE|os.O_TRUNC) != 0 {
		return nil, syscall.EISDIR
	}
	if flag&os.O_TRUNC != 0 {
		return t.node, d.truncate(t.node, 0)
	}
	return t.node, nil
}

func (p *procFS) ReadFile(name string) ([]byte, error) {
	f, err := p.open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	b := bytes.NewBuffer(make([]byte, 0, f.node.data.size+bytes.MinRead))
	_, err = b.ReadFrom(f)
	return b.Bytes(), err
}

func (p *procFS) WriteFile(name string, data []byte, perm fs.FileMode) error {
	f, err := p.open(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err == nil {
		_, err = f.Write(data)
	}
	return err
}

func (p *procFS) Stat(name string) (fs.FileInfo, error) {
	if err := p.enter(); err != nil {
		return nil, pathError("stat", name, err)
	}
	p.spendCached()
	t, err := p.find(name)
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return t.node.info(filepath.Base(name)), nil
}

func (p *procFS) ReadDir(name string) ([]fs.DirEntry, error) {
	f, err := p.open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	dir := f.node
	if !dir.isDir() {
		return nil, pathError("open", name, syscall.ENOTDIR)
	}
	entries := make([]fs.DirEntry, 0, len(dir.entries))
	for _, child := range dir.names() {
		entries = append(entries, fs.FileInfoToDirEntry(dir.entries[child].info(child)))
	}
	return entries, nil
}

func (p *procFS) SyncDir(name string) error {
	f, err := p.open(name, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return f.Sync()
}

// fileLock is on the file, not on its name, like flock(2).
type fileLock struct {
	holder   *procFS
	released bool
}

func (p *procFS) Lock(name string) (io.Closer, error) {
	f, err := p.open(name, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if l := f.node.lock; l != nil && !l.released && !l.holder.proc.Dead() {
		return nil, pathError("lock", name, disk.ErrLocked)
	}
	f.node.lock = &fileLock{holder: p}
	return f.node.lock, nil
}

func (l *fileLock) Close() error {
	l.released = l.released || !l.holder.dead()
	return nil
}
