package simdisk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

var (
	errNegativeOffset = errors.New("negative offset")
	errAppendAt       = errors.New("os: invalid use of WriteAt on file opened with O_APPEND")
)

// file is an open file or directory.
type file struct {
	fs          *procFS
	node        *inode
	name        string
	flag        int
	offset      int64
	closed      bool
	failedSyncs int // how many of the inode's it has reported
}

func (f *file) Name() string { return f.name }

func (f *file) readable() bool { return f.flag&os.O_WRONLY == 0 }
func (f *file) writable() bool { return f.flag&(os.O_WRONLY|os.O_RDWR) != 0 }

func (f *file) usable() error {
	switch {
	case f.closed:
		return fs.ErrClosed
	case f.fs.dead():
		return errDead
	}
	return nil
}

func (f *file) enter() error {
	if f.closed {
		return fs.ErrClosed
	}
	return f.fs.enter()
}

func (f *file) Close() error {
	if err := f.usable(); err != nil {
		return pathError("close", f.name, err)
	}
	f.closed = true
	return nil
}

func (f *file) Stat() (fs.FileInfo, error) {
	if err := f.usable(); err != nil {
		return nil, pathError("stat", f.name, err)
	}
	f.fs.spendCached()
	return f.node.info(filepath.Base(f.name)), nil
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	if err := f.usable(); err != nil {
		return 0, pathError("seek", f.name, err)
	}
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.node.data.size
	default:
		offset = -1
	}
	if offset < 0 {
		return 0, pathError("seek", f.name, syscall.EINVAL)
	}
	f.offset = offset
	return offset, nil
}

func (f *file) Read(b []byte) (int, error) {
	n, err := f.read(b, &f.offset)
	if err == nil && n == 0 && len(b) > 0 {
		return 0, io.EOF
	}
	return n, pathError("read", f.name, err)
}

func (f *file) ReadAt(b []byte, off int64) (int, error) {
	if off < 0 {
		return 0, pathError("readat", f.name, errNegativeOffset)
	}
	if len(b) == 0 {
		return 0, nil
	}
	n, err := f.read(b, &off)
	if err == nil && n < len(b) {
		return n, io.EOF
	}
	return n, pathError("read", f.name, err)
}

// read takes the offset by reference, since another task may move it while this
// one waits to enter.
func (f *file) read(b []byte, off *int64) (int, error) {
	switch err := f.enter(); {
	case err != nil || len(b) == 0:
		return 0, err
	case !f.readable():
		return 0, syscall.EBADF
	case f.node.isDir():
		return 0, syscall.EISDIR
	}
	n, err := f.fs.read(f.node, b, *off)
	*off += int64(n)
	f.fs.spendCached()
	return n, err
}

func (f *file) Write(b []byte) (int, error) {
	n, err := f.write(b, &f.offset)
	return n, pathError("write", f.name, err)
}

func (f *file) WriteAt(b []byte, off int64) (int, error) {
	switch {
	case f.flag&os.O_APPEND != 0:
		return 0, errAppendAt
	case off < 0:
		return 0, pathError("writeat", f.name, errNegativeOffset)
	case len(b) == 0:
		return 0, nil
	}
	n, err := f.write(b, &off)
	return n, pathError("write", f.name, err)
}

func (f *file) write(b []byte, off *int64) (int, error) {
	switch err := f.enter(); {
	case err != nil:
		return 0, err
	case !f.writable():
		return 0, syscall.EBADF
	case len(b) == 0:
		return 0, nil
	}
	if f.flag&os.O_APPEND != 0 {
		*off = f.node.data.size
	}
	n, err := f.fs.write(f.node, b, *off)
	*off += int64(n)
	if err == nil && f.flag&os.O_SYNC != 0 {
		if err := f.sync(); err != nil {
			return 0, err
		}
		return n, nil
	}
	f.fs.spendCached()
	return n, err
}

func (f *file) Truncate(size int64) error {
	if f.closed {
		return pathError("truncate", f.name, fs.ErrClosed)
	}
	return pathError("truncate", f.name, f.fs.call(func() error {
		if size < 0 || !f.writable() {
			return syscall.EINVAL
		}
		return f.fs.truncate(f.node, size)
	}))
}

func (f *file) Sync() error {
	err := f.enter()
	if err == nil {
		err = f.sync()
	}
	return pathError("sync", f.name, err)
}

// sync covers what came before it began. As on Linux, a failure is reported once
// to each handle that was open at the time.
func (f *file) sync() error {
	p, n := f.fs, f.node
	version, seq, reported := n.data.version(), p.journal.seq, f.failedSyncs
	p.announce(didBeginSync, n)
	p.spendSync()
	if err := p.enter(); err != nil {
		return err
	}
	if p.fails(p.faults.sync) {
		n.failedSyncs++
		p.dropDirty(n, &p.faults.detail)
	}
	if f.failedSyncs = n.failedSyncs; reported != n.failedSyncs {
		return syscall.EIO
	}
	if n.isDir() {
		p.journal.commitDir(n, seq)
	} else {
		n.data.commit(version)
	}
	p.announce(didSync, n)
	return nil
}
