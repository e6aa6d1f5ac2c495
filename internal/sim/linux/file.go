//go:build linux && (amd64 || arm64)

package linux

import (
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
)

// events is a set of poll(2)'s bits.
type events uint32

const (
	readable   events = unix.POLLIN
	writable   events = unix.POLLOUT
	broken     events = unix.POLLERR
	hungUp     events = unix.POLLHUP
	peerClosed events = unix.POLLRDHUP
)

// file is an open file description: a regular file, a socket, an end of a pipe.
// Each kind embeds description, which has a default for every method but kind.
type file interface {
	common() *description
	// kind names the file in a report, as "/data/wal" or "TCP socket to b:80".
	kind() string

	// read and write may take time, as a disk does, but do not wait for the file
	// to become ready: they return EAGAIN. They must not keep b.
	read(c *call, b []byte) (int, error)
	write(c *call, b []byte) (int, error)
	stat() syscall.Stat_t
	// fcntl and ioctl get the commands that do not apply to every file. All those of ioctl
	// ask for a number, which the caller stores for the program.
	fcntl(c *call, command int) (int, error)
	ioctl(request uint32) (int, error)

	// ready is what poll(2) would report.
	ready() events
	// waiters is woken when the file may have become readable or writable,
	// whichever is asked for, or has broken or hung up. It is nil for a file that
	// is always ready, which epoll refuses.
	waiters(direction events) *kernel.WaitList

	// closed is called when any descriptor of the file is closed, and release
	// when nothing refers to it any more.
	closed(c *call)
	release(c *call)
}

// seekable is a file that has offsets: a diskFile or a builtinFile.
type seekable interface {
	file
	seek(offset int64, whence int) (int64, error)
	readAt(c *call, b []byte, offset int64) (int, error)
	// readDir puts entries in the list until that is full.
	readDir(c *call, list *entryList) error
}

// truncatable is a file that ftruncate accepts.
type truncatable interface {
	file
	truncate(size int64) error
}

// description is what all files have in common.
type description struct {
	// flags holds the access mode and the status flags, such as O_NONBLOCK.
	flags int
	// A blocking call gives up with EAGAIN after these, unless they are zero.
	readTimeout, writeTimeout time.Duration

	references int    // descriptors, and calls that are in progress
	uses       uint64 // calls that were made on the file
}

func (d *description) common() *description { return d }

func (*description) read(*call, []byte) (int, error) { return 0, syscall.EINVAL }

func (*description) write(*call, []byte) (int, error) { return 0, syscall.EINVAL }

func (*description) stat() syscall.Stat_t { return statOfKind(0o600) }

func (*description) fcntl(c *call, command int) (int, error) {
	if command == unix.F_GETLK || command == unix.F_OFD_GETLK {
		// Only a disk's files can be locked here, so nothing conflicts. Programs ask
		// about standard input to learn whether the kernel knows the command.
		required[syscall.Flock_t](c, 2).Type = syscall.F_UNLCK
		return 0, nil
	}
	return 0, c.unserved("with command %d", command)
}

func (*description) ioctl(uint32) (int, error) { return 0, syscall.ENOTTY }

func (*description) ready() events { return readable | writable }

func (*description) waiters(events) *kernel.WaitList { return nil }

func (*description) closed(*call) {}

func (*description) release(*call) {}

func (d *description) nonblocking() bool { return d.flags&syscall.O_NONBLOCK != 0 }

// allows reports whether the file was opened for reading or for writing.
func (d *description) allows(direction events) bool {
	mode := d.flags & (syscall.O_ACCMODE | unix.O_PATH)
	return mode == syscall.O_RDWR || direction == readable && mode == syscall.O_RDONLY || direction == writable && mode == syscall.O_WRONLY
}

// pollable is the description of a file whose readers and writers wait on one list.
type pollable struct {
	description
	changed kernel.WaitList
}

func (p *pollable) waiters(events) *kernel.WaitList { return &p.changed }

// hold keeps f open until drop, even if another task closes its descriptor.
func hold(f file) { f.common().references++ }

func (c *call) drop(f file) {
	d := f.common()
	d.references--
	if d.references == 0 {
		f.release(c)
	}
}

// use holds f while a call takes time, until doneWith. The file is listed in inUse, so that
// it is still dropped if the process is killed in the middle of the call.
func (c *call) use(f file) {
	hold(f)
	c.inUse = append(c.inUse, f)
}

func (c *call) doneWith(f file) {
	i := len(c.inUse) - 1
	for c.inUse[i] != f {
		i--
	}
	c.inUse = slices.Delete(c.inUse, i, i+1)
	c.drop(f)
}

// blocking calls try until it returns anything but EAGAIN, and waits in between
// for f to be woken in the given direction. With O_NONBLOCK it tries only once.
func (c *call) blocking(f file, direction events, try func() (int, error)) (int, error) {
	d := f.common()
	c.use(f)
	n, err := try()
	if wouldBlock(err) && !d.nonblocking() {
		timeout := d.readTimeout
		if direction == writable {
			timeout = d.writeTimeout
		}
		deadline := kernel.Never
		if timeout > 0 {
			deadline = c.clock.Due(timeout)
		}
		for wouldBlock(err) && c.kernel.Now() < deadline {
			if c.interrupted() {
				err = errRestart
				break
			}
			c.kernel.Join(f.waiters(direction))
			c.park(c.name()+" on "+f.kind(), deadline)
			n, err = try()
		}
	}
	c.doneWith(f)
	return n, err
}

func wouldBlock(err error) bool {
	return err == syscall.EAGAIN //nolint:errorlint // Files return it bare, and this is the hottest path.
}

// when returns e if the condition holds, and no events otherwise.
func (e events) when(condition bool) events {
	if condition {
		return e
	}
	return 0
}
