package simdisk

import (
	"io"
	"math"
	"os"
	"slices"
	"syscall"
)

// File is an open file description.
type File struct {
	client      *Client
	node        *inode
	name        dentry
	index       int // in client.files, or -1 once it is released
	flag        int
	offset      int64
	failedSyncs int // how many of the inode's it has reported
	maps        int
	closed      bool    // Close has been called, though maps may still keep it open
	listing     []Entry // of a directory, as it was when reading began
}

func (f *File) access() int { return f.flag & (os.O_WRONLY | os.O_RDWR | openPath) }

func (f *File) readable() bool { return f.access() == os.O_RDONLY || f.access() == os.O_RDWR }

func (f *File) writable() bool { return f.access() == os.O_WRONLY || f.access() == os.O_RDWR }

// Path is the absolute path that the file was given last.
func (f *File) Path() string {
	if f.node.place.dir == nil {
		return "/"
	}
	return "/" + f.node.String()
}

// enter lets a call that a stall has held up finish although the file was closed
// meanwhile, unless nothing of the file is left.
func (f *File) enter() error {
	err := f.client.enter()
	if err == nil && f.node.index < 0 {
		return syscall.EBADF
	}
	return err
}

// Close takes no time. It releases the file and its locks, once no map is left.
func (f *File) Close() {
	f.closed = true
	if f.maps == 0 && f.index >= 0 && !f.client.dead() {
		f.release()
	}
}

func (f *File) release() {
	p, n := f.client, f.node
	last := p.files[len(p.files)-1]
	p.files[f.index], last.index = last, f.index
	p.files, f.index = slices.Delete(p.files, len(p.files)-1, len(p.files)), -1
	f.dropLocks()
	f.dropMaps(f.maps)
	n.opens--
	f.notifyClose()
	p.release(n)
}

// Peek is Stat for the simulator's own use. It takes no time.
func (f *File) Peek() Stat { return f.node.stat() }

// Stat describes the file.
func (f *File) Stat() Stat {
	f.client.spendCached()
	return f.Peek()
}

// Values of whence beyond package io's.
const (
	seekData = 3
	seekHole = 4
)

// Offset is where the next read or write begins.
func (f *File) Offset() int64 { return f.offset }

// Lseek moves the offset.
func (f *File) Lseek(offset int64, whence int) (int64, error) {
	data := &f.node.data
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.Peek().Size
	case seekData, seekHole:
		if f.node.installed != nil {
			return 0, syscall.EINVAL
		}
		if offset < 0 || offset >= data.size {
			return 0, syscall.ENXIO
		}
		f.client.collectStores(f.node, offset, data.size)
		if whence == seekHole {
			offset = min(max(offset, data.nextHole(offset/PageSize)*PageSize), data.size)
			break
		}
		offset = max(offset, data.nextBlock(offset/PageSize)*PageSize)
		if offset >= data.size {
			return 0, syscall.ENXIO
		}
	default:
		offset = -1
	}
	if offset < 0 || offset > MaxSparseSize {
		return 0, syscall.EINVAL
	}
	f.offset = offset
	if offset == 0 {
		f.listing = nil
	}
	return offset, nil
}

// AtOffset, in place of an offset, means the file's own, which the call moves.
const AtOffset = -1

// position returns the offset for a read or a write. It is a pointer, since another task may
// move the file's own offset while this one waits for a stalled disk.
func (f *File) position(off *int64) *int64 {
	if *off == AtOffset {
		return &f.offset
	}
	return off
}

// Read is read or pread. At the end of the file it returns 0 and no error.
func (f *File) Read(b []byte, at int64) (int, error) { return f.read(b, at, false) }

// ReadDirect is Read under O_DIRECT, which passes by the page cache.
func (f *File) ReadDirect(b []byte, at int64) (int, error) { return f.read(b, at, true) }

func (f *File) read(b []byte, at int64, direct bool) (int, error) {
	off := f.position(&at)
	switch err := f.enter(); {
	case err != nil:
		return 0, err
	case !f.readable():
		return 0, syscall.EBADF
	case *off > math.MaxInt64-int64(len(b)):
		return 0, syscall.EINVAL
	case f.node.isDir():
		return 0, syscall.EISDIR
	case len(b) == 0:
		return 0, nil
	}
	n, err := f.client.read(f.node, b, *off, direct)
	*off += int64(n)
	if n > 0 {
		f.notify(accessed)
	}
	f.client.spendCached()
	return n, err
}

// Write is write or pwrite, under O_APPEND, O_SYNC and O_DSYNC as flag has them.
// If it writes only part, it also returns the error that the rest has met.
func (f *File) Write(b []byte, at int64, flag int) (int, error) {
	p, off := f.client, f.position(&at)
	switch err := f.enter(); {
	case err != nil:
		return 0, err
	case !f.writable():
		return 0, syscall.EBADF
	case *off > math.MaxInt64-int64(len(b)):
		return 0, syscall.EINVAL
	case len(b) == 0:
		return 0, nil
	}
	before, start := *off, *off
	if flag&os.O_APPEND != 0 {
		start = f.node.data.size
	}
	n, err := p.write(f.node, b, start)
	end := start + int64(n)
	if n > 0 {
		*off = end
		f.notify(modified)
	}
	if n == 0 || flag&openDataSync == 0 {
		p.spendCached()
		return n, err
	}
	if err := f.sync(span{start, end}, flag&os.O_SYNC != os.O_SYNC); err != nil {
		// The offset moved early, so that another task could not write there meanwhile.
		if *off == end {
			*off = before
		}
		return 0, err
	}
	return n, err
}

// Truncate is ftruncate.
func (f *File) Truncate(size int64) error {
	return f.call(func() error {
		if size < 0 || !f.writable() || !f.node.Mode.IsRegular() {
			return syscall.EINVAL
		}
		return f.client.resize(f.name, size)
	})
}

func (f *File) call(op func() error) error {
	if err := f.enter(); err != nil {
		return err
	}
	return f.client.call(op)
}
