//go:build linux && (amd64 || arm64)

package linux

import (
	"cmp"
	"io"
	"math"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// These list Linux's names for each simdisk.LockType.
var (
	flockTypes = []int{syscall.LOCK_UN, syscall.LOCK_SH, syscall.LOCK_EX}
	rangeTypes = []int16{syscall.F_UNLCK, syscall.F_RDLCK, syscall.F_WRLCK}
)

func sysFlock(c *call, f *diskFile) (int, error) {
	t := slices.Index(flockTypes, c.int(1)&^syscall.LOCK_NB)
	if t < 0 {
		return 0, syscall.EINVAL
	}
	return 0, f.file.Flock(simdisk.LockType(t), c.int(1)&syscall.LOCK_NB == 0)
}

// lockRange serves fcntl's commands for locks.
func (f *diskFile) lockRange(c *call, command int, arg *syscall.Flock_t) error {
	if f.flags&unix.O_PATH != 0 {
		return syscall.EBADF
	}
	l, err := f.decodeLock(arg)
	if command < unix.F_OFD_GETLK {
		l.PID = c.pid
	}
	switch {
	case err != nil:
		return err
	case l.PID == 0 && arg.Pid != 0, command == unix.F_GETLK && l.Type == simdisk.Unlocked:
		return syscall.EINVAL
	case command != unix.F_GETLK && command != unix.F_OFD_GETLK:
		c.use(f)
		defer c.doneWith(f)
		return f.file.LockRange(l, command == unix.F_SETLKW || command == unix.F_OFD_SETLKW)
	}
	l = f.file.Conflict(l)
	arg.Type = rangeTypes[l.Type]
	if l.Type != simdisk.Unlocked {
		*arg = syscall.Flock_t{Type: arg.Type, Start: l.First, Pid: int32(cmp.Or(l.PID, -1))}
		if l.Last != math.MaxInt64 {
			arg.Len = l.Last - l.First + 1
		}
	}
	return nil
}

func (f *diskFile) decodeLock(arg *syscall.Flock_t) (l simdisk.RangeLock, err error) {
	switch arg.Whence {
	case io.SeekStart:
	case io.SeekCurrent:
		l.First = f.file.Offset()
	case io.SeekEnd:
		l.First = f.file.Peek().Size
	default:
		return l, syscall.EINVAL
	}
	if arg.Start > math.MaxInt64-l.First {
		return l, syscall.EOVERFLOW
	}
	l.Type = simdisk.LockType(slices.Index(rangeTypes, arg.Type))
	l.First += arg.Start
	switch {
	case l.Type < 0 || l.First < 0 || arg.Len < 0 && l.First+arg.Len < 0:
		return l, syscall.EINVAL
	case arg.Len == 0:
		l.Last = math.MaxInt64
	case arg.Len < 0:
		l.First, l.Last = l.First+arg.Len, l.First-1
	case arg.Len-1 > math.MaxInt64-l.First:
		return l, syscall.EOVERFLOW
	default:
		l.Last = l.First + arg.Len - 1
	}
	return l, nil
}
