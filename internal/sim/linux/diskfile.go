//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// files returns the disk as the process uses it.
func (p *Process) files() *simdisk.Client {
	if p.diskUser == nil {
		p.diskUser = p.disk.Attach(p.boot.Proc)
		if dir := p.config.Dir; dir != "" {
			if err := p.diskUser.Chdir(simdisk.Path{Name: dir}); err != nil {
				p.Refuse("was to start in the directory " + dir + " (" + err.Error() + ")")
			}
		}
		// The working directory is inherited, so the user needs no right to reach it.
		p.diskUser.User = p.config.User.User
	}
	return p.diskUser
}

// diskFile is an open file or directory on the host's disk.
type diskFile struct {
	description
	file *simdisk.File
	// A call reports a short write or an error, but not both. So failure keeps the error
	// that cut a write short, for when the program writes the rest at failedAt.
	failure  error
	failedAt int64
}

func (f *diskFile) kind() string { return f.file.Path() }

// aligned checks a transfer under O_DIRECT. Linux also checks the buffer's address, but
// that differs between runs, and so must not decide anything.
func (f *diskFile) aligned(length int, offset int64) bool {
	if f.flags&syscall.O_DIRECT == 0 || length == 0 {
		return true
	}
	if offset == simdisk.AtOffset {
		offset = f.file.Offset()
	}
	return (offset|int64(length))%simdisk.SectorSize == 0
}

func (f *diskFile) read(c *call, b []byte) (int, error) { return f.readAt(c, b, simdisk.AtOffset) }

func (f *diskFile) readAt(_ *call, b []byte, offset int64) (int, error) {
	if !f.aligned(len(b), offset) {
		return 0, syscall.EINVAL
	}
	if f.flags&syscall.O_DIRECT != 0 {
		return f.file.ReadDirect(b, offset)
	}
	return f.file.Read(b, offset)
}

func (f *diskFile) write(_ *call, b []byte) (int, error) {
	return f.writeAt(b, simdisk.AtOffset, f.flags)
}

func (f *diskFile) writeAt(b []byte, offset int64, flags int) (int, error) {
	failure := f.failure
	f.failure = nil
	if failure != nil && offset == f.failedAt {
		return 0, failure
	}
	if !f.aligned(len(b), offset) {
		return 0, syscall.EINVAL
	}
	n, err := f.file.Write(b, offset, flags)
	if n == 0 || err == nil {
		return n, err
	}
	f.failure, f.failedAt = err, offset
	if offset != simdisk.AtOffset {
		f.failedAt += int64(n)
	}
	return n, nil
}

func (f *diskFile) seek(offset int64, whence int) (int64, error) { return f.file.Lseek(offset, whence) }

func (f *diskFile) truncate(size int64) error { return f.file.Truncate(size) }

func (f *diskFile) readDir(_ *call, list *entryList) error {
	return f.file.ReadDir(func(e simdisk.Entry, next int64) bool {
		return list.put(uint64(e.Inode), next, encodeMode(e.Type), e.Name)
	})
}

func (f *diskFile) stat() syscall.Stat_t { return encodeStat(f.file.Stat()) }

func (f *diskFile) fcntl(c *call, command int) (int, error) {
	switch command {
	case unix.F_GETLK, unix.F_SETLK, unix.F_SETLKW, unix.F_OFD_GETLK, unix.F_OFD_SETLK, unix.F_OFD_SETLKW:
		return 0, f.lockRange(c, command, required[syscall.Flock_t](c, 2))
	case unix.F_GETPIPE_SZ, unix.F_SETPIPE_SZ:
		return 0, syscall.EBADF
	case unix.F_GET_SEALS, unix.F_ADD_SEALS:
		return 0, syscall.EINVAL
	}
	return f.description.fcntl(c, command)
}

func (f *diskFile) ioctl(request uint32) (int, error) {
	switch st := f.file.Peek(); {
	case request == unix.FICLONE, request == unix.FICLONERANGE:
		return 0, syscall.EOPNOTSUPP
	case request == ioctlBytesReadable && st.Mode.IsRegular():
		return int(st.Size - f.file.Offset()), nil
	}
	return 0, syscall.ENOTTY
}

func (f *diskFile) closed(c *call) {
	if f.flags&unix.O_PATH == 0 {
		f.file.DropProcessLocks(c.pid)
	}
}

func (f *diskFile) release(*call) { f.file.Close() }
