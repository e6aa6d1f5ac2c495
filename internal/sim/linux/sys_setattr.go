//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// The calls in this file change a file's attributes.

// changeAt calls change with the path at arguments 0 and 1.
func (c *call) changeAt(flags int, change func(simdisk.Path) error) (int, error) {
	if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return 0, syscall.EINVAL
	}
	return c.onPath(0, flags, change)
}

// changeOpen calls change with the file at argument 0. The attributes of a pipe or
// a socket matter to nothing, so changing them succeeds and does nothing.
func (c *call) changeOpen(change func(simdisk.Path) error) (int, error) {
	serve := on(nil, func(_ *call, f *diskFile) (int, error) { return 0, change(f.self()) })
	return serve(c)
}

func (c *call) chmod(i int) func(simdisk.Path) error {
	return func(path simdisk.Path) error { return c.files().Chmod(path, decodePermissions(c.int(i))) }
}

func sysFchmod(c *call) (int, error) { return c.changeOpen(c.chmod(1)) }

func sysFchmodat2(c *call) (int, error) { return c.changeAt(c.int(3), c.chmod(2)) }

func (c *call) chown(i int) func(simdisk.Path) error {
	return func(path simdisk.Path) error { return c.files().Chown(path, uint32(c.args[i]), uint32(c.args[i+1])) }
}

func sysFchown(c *call) (int, error) { return c.changeOpen(c.chown(1)) }

func sysFchownat(c *call) (int, error) { return c.changeAt(c.int(4), c.chown(2)) }

// setTimes sets the times of the path at arguments 0 and 1 or, if it has no name, of the descriptor.
func (c *call) setTimes(given [2]syscall.Timespec, flags int) (int, error) {
	var times [2]*time.Time
	for i, t := range given {
		switch {
		case t.Nsec == unix.UTIME_OMIT:
		case t.Nsec == unix.UTIME_NOW:
			times[i] = new(c.clock.Now())
		case t.Nsec < 0 || t.Nsec >= int64(time.Second):
			return 0, syscall.EINVAL
		default:
			times[i] = new(time.Unix(t.Unix()).UTC())
		}
	}
	change := func(path simdisk.Path) error { return c.files().Chtimes(path, times[0], times[1]) }
	if given[0].Nsec == unix.UTIME_NOW && given[1].Nsec == unix.UTIME_NOW {
		change = c.files().Touch
	}
	switch {
	case times[0] == nil && times[1] == nil:
		return 0, nil // Linux does not even look for the file.
	case c.args[1] == 0 && c.int(0) != unix.AT_FDCWD:
		return c.changeOpen(change)
	}
	return c.changeAt(flags, change)
}

var bothNow = [2]syscall.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}

func sysUtimensat(c *call) (int, error) {
	if times := optional[[2]syscall.Timespec](c, 2); times != nil {
		return c.setTimes(*times, c.int(3))
	}
	return c.setTimes(bothNow, c.int(3))
}

func sysFutimesat(c *call) (int, error) {
	times := bothNow
	if given := optional[[2]syscall.Timeval](c, 2); given != nil {
		for i, t := range given {
			times[i] = syscall.Timespec{Sec: t.Sec, Nsec: t.Usec * int64(time.Microsecond)}
		}
	}
	return c.setTimes(times, 0)
}

func sysUtimeat(c *call) (int, error) {
	if t := optional[syscall.Utimbuf](c, 2); t != nil {
		return c.setTimes([2]syscall.Timespec{{Sec: t.Actime}, {Sec: t.Modtime}}, 0)
	}
	return c.setTimes(bothNow, 0)
}
