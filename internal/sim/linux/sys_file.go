//go:build linux && (amd64 || arm64)

package linux

import (
	"encoding/binary"
	"math"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// The calls in this file work on the contents of files on the disk.

func sysLseek(c *call, f seekable) (int, error) {
	offset, err := f.seek(c.long(1), c.int(2))
	return int(offset), err
}

func sysPread(c *call, f seekable) (int, error) { return f.readAt(c, c.output(1), c.long(3)) }

func sysPwrite(c *call, f *diskFile) (int, error) { return f.writeAt(c.bytes(1), c.long(3), f.flags) }

// checkOffsetAndFlags checks those arguments of preadv2 and pwritev2.
func (c *call) checkOffsetAndFlags() error {
	const known = unix.RWF_HIPRI | unix.RWF_DSYNC | unix.RWF_SYNC | unix.RWF_APPEND
	switch {
	case c.long(3) < simdisk.AtOffset:
		return syscall.EINVAL
	case c.int(5)&^known != 0:
		return syscall.EOPNOTSUPP
	}
	return nil
}

func sysPreadv2(c *call, f *diskFile) (int, error) {
	if err := c.checkOffsetAndFlags(); err != nil {
		return 0, err
	}
	return c.readVectors(f, func(b []byte) (int, error) { return f.readAt(c, b, c.long(3)) })
}

func sysPwritev2(c *call, f *diskFile) (int, error) {
	if err := c.checkOffsetAndFlags(); err != nil {
		return 0, err
	}
	vectors, err := c.vectors(1)
	if err != nil {
		return 0, err
	}
	flags := f.flags
	for _, same := range [...][2]int{{unix.RWF_DSYNC, syscall.O_DSYNC}, {unix.RWF_SYNC, os.O_SYNC}, {unix.RWF_APPEND, os.O_APPEND}} {
		if c.int(5)&same[0] != 0 {
			flags |= same[1]
		}
	}
	return f.writeAt(c.gather(vectors), c.long(3), flags)
}

func sysFtruncate(c *call, f truncatable) (int, error) { return 0, f.truncate(c.long(1)) }

func sysTruncateat(c *call) (int, error) {
	return c.onPath(0, 0, func(path simdisk.Path) error { return c.files().Truncate(path, c.long(2)) })
}

func sysFallocate(c *call, f *diskFile) (int, error) {
	mode, offset, length := c.int(1), c.long(2), c.long(3)
	a := simdisk.Allocation{KeepSize: mode&unix.FALLOC_FL_KEEP_SIZE != 0}
	switch {
	case offset < 0 || length <= 0:
		return 0, syscall.EINVAL
	case mode&^unix.FALLOC_FL_KEEP_SIZE == 0:
		a.Reserve = true
	case mode&^unix.FALLOC_FL_KEEP_SIZE == unix.FALLOC_FL_ZERO_RANGE:
		a.Zero, a.Reserve = true, true
	case mode == unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE:
		a.Zero = true
	default:
		return 0, syscall.EOPNOTSUPP
	}
	return 0, f.file.Allocate(a, offset, length)
}

func sysFsync(_ *call, f *diskFile) (int, error) { return 0, f.file.Sync() }

func sysFdatasync(_ *call, f *diskFile) (int, error) { return 0, f.file.SyncData() }

func sysSync(c *call) (int, error) { return 0, c.files().Sync() }

func sysSyncfs(c *call, _ *diskFile) (int, error) { return sysSync(c) }

// sysSyncFileRange makes nothing durable. On Linux the call writes no metadata and does not
// flush the disk's own cache, so it promises nothing there either.
func sysSyncFileRange(c *call, _ *diskFile) (int, error) {
	const known = unix.SYNC_FILE_RANGE_WAIT_BEFORE | unix.SYNC_FILE_RANGE_WRITE | unix.SYNC_FILE_RANGE_WAIT_AFTER
	if offset, length := c.long(1), c.long(2); c.int(3)&^known != 0 || offset|length|(offset+length) < 0 {
		return 0, syscall.EINVAL
	}
	return 0, nil
}

func sysFadvise(c *call, f *diskFile) (int, error) {
	offset, length, advice := c.long(1), c.long(2), c.int(3)
	if length < 0 || advice < 0 || advice > unix.FADV_NOREUSE {
		return 0, syscall.EINVAL
	}
	if advice == unix.FADV_DONTNEED && offset >= 0 {
		end := offset + length
		if end <= offset { // A length of 0, or one that overflows, means the rest of the file.
			end = math.MaxInt64
		}
		f.file.Evict(offset, end)
	}
	return 0, nil
}

func sysReadahead(_ *call, f *diskFile) (int, error) {
	if !f.allows(readable) {
		return 0, syscall.EBADF
	}
	return 0, nil
}

// sysCopyFileRange copies only a piece, as Linux may. The caller asks again for the rest.
func sysCopyFileRange(c *call, from *diskFile) (int, error) {
	to, _, err := fileOf[*diskFile](c, 2, syscall.EINVAL)
	if err != nil {
		return 0, err
	}
	source, in, out := from.file.Peek(), c.offset(from, 1), c.offset(to, 3)
	length := min(int64(min(c.args[4], math.MaxInt64)), max(source.Size-in, 0))
	switch {
	case c.int(5) != 0:
		return 0, syscall.EINVAL
	case source.Mode.IsDir() || to.file.Peek().Mode.IsDir():
		return 0, syscall.EISDIR
	case !from.allows(readable) || !to.allows(writable) || to.flags&os.O_APPEND != 0:
		return 0, syscall.EBADF
	case in < 0 || out < 0, source.Inode == to.file.Peek().Inode && out < in+length && in < out+length:
		return 0, syscall.EINVAL
	}
	c.use(to)
	defer c.doneWith(to)
	b := c.buffer(int(min(length, maxScratch)))
	n, err := from.file.Read(b, in)
	if n > 0 {
		n, err = to.writeAt(b[:n], out, to.flags)
	}
	c.advance(from, 1, in+int64(n))
	c.advance(to, 3, out+int64(n))
	return n, err
}

// entryList is the result of getdents, as it is built.
type entryList struct {
	bytes []byte
	room  int
	full  bool
	// typeLast is for the old getdents, which has an entry's type at its end, and not before
	// its name.
	typeLast bool
}

// put adds an entry, if it fits. Next is the directory's offset after it.
func (l *entryList) put(inode uint64, next int64, mode uint32, name string) bool {
	const header, alignment, typeShift = 18, 8, 12
	length := (header + len(name) + 2 + alignment - 1) &^ (alignment - 1)
	l.full = len(l.bytes)+length > l.room
	if l.full {
		return false
	}
	l.bytes = append(l.bytes, make([]byte, length)...)
	b := l.bytes[len(l.bytes)-length:]
	binary.NativeEndian.PutUint64(b, inode)
	binary.NativeEndian.PutUint64(b[8:], uint64(next))
	binary.NativeEndian.PutUint16(b[16:], uint16(length))
	typeAt, nameAt := header, header+1
	if l.typeLast {
		typeAt, nameAt = length-1, header
	}
	b[typeAt] = byte(mode >> typeShift)
	copy(b[nameAt:], name)
	return true
}

func sysGetdents(c *call, f seekable) (int, error) {
	out := c.output(1)
	list := &entryList{room: len(out), typeLast: c.number != unix.SYS_GETDENTS64}
	err := f.readDir(c, list)
	if list.full && list.bytes == nil {
		return 0, syscall.EINVAL
	}
	return copy(out, list.bytes), err
}
