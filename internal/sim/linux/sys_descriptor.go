//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// The calls in this file apply to every kind of file.

func (c *call) readFrom(f file, b []byte) (int, error) {
	if s := nonblockingTCP(f); s != nil && len(b) > 0 {
		return resultOf(s.Receive(b, false))
	}
	return c.blocking(f, readable, func() (int, error) { return f.read(c, b) })
}

func (c *call) writeTo(f file, b []byte) (int, error) {
	if s := nonblockingTCP(f); s != nil {
		return resultOf(s.Send(b))
	}
	return c.writeAll(f, b, 0, func(rest []byte) (int, error) { return f.write(c, rest) })
}

// writeAll goes on calling write until a pipe or a socket has taken all of b, if the call may
// wait. An error is reported only if nothing was written. The flags are those of send(2).
func (c *call) writeAll(f file, b []byte, flags int, write func(rest []byte) (int, error)) (int, error) {
	written := 0
	_, err := c.attempt(f, writable, flags, func() (int, error) {
		n, err := write(b[written:])
		written += max(n, 0)
		if err == nil && written < len(b) && f.waiters(writable) != nil {
			err = syscall.EAGAIN
		}
		return 0, err
	})
	if written > 0 {
		return written, nil
	}
	return 0, err
}

func sysRead(c *call, f file) (int, error) { return c.readFrom(f, c.output(1)) }

func sysWrite(c *call, f file) (int, error) { return c.writeTo(f, c.bytes(1)) }

func sysReadv(c *call, f file) (int, error) {
	return c.readVectors(f, func(b []byte) (int, error) { return c.readFrom(f, b) })
}

// readVectors calls read once, and spreads what that has read of f over the vectors at
// argument 1.
func (c *call) readVectors(f file, read func([]byte) (int, error)) (int, error) {
	vectors, err := c.vectors(1)
	if err != nil {
		return 0, err
	}
	b := c.bufferFor(vectors)
	n, err := read(b)
	if err != nil {
		return 0, err
	}
	if onDisk, ok := f.(*diskFile); ok && n == 0 {
		onDisk.file.NotifyRead()
	}
	c.scatter(vectors, b[:n])
	return n, nil
}

func sysWritev(c *call, f file) (int, error) {
	vectors, err := c.vectors(1)
	if err != nil {
		return 0, err
	}
	return c.writeTo(f, c.gather(vectors))
}

func sysClose(c *call) (int, error) {
	if !c.Has(c.int(0)) {
		return 0, syscall.EBADF
	}
	c.closeDescriptor(c.int(0))
	return 0, nil
}

func sysCloseRange(c *call) (int, error) {
	first, last, flags := int(uint32(c.args[0])), int(uint32(c.args[1])), c.int(2)
	if first > last || flags&^(unix.CLOSE_RANGE_CLOEXEC|unix.CLOSE_RANGE_UNSHARE) != 0 {
		return 0, syscall.EINVAL
	}
	c.closeDescriptors(func(fd int, d *descriptor) bool {
		within := first <= fd && fd <= last
		d.closeOnExec = d.closeOnExec || within
		return within && flags&unix.CLOSE_RANGE_CLOEXEC == 0
	})
	return 0, nil
}

func sysFstat(c *call, f file) (int, error) {
	*required[syscall.Stat_t](c, 1) = f.stat()
	return 0, nil
}

func sysDup(c *call, f file) (int, error) { return c.install(f, false) }

func sysDup2(c *call, _ file) (int, error) {
	if c.int(0) == c.int(1) {
		return c.int(1), nil
	}
	return c.as(sysDup3, c.args[:2]...)
}

func sysDup3(c *call) (int, error) {
	fd, flags := c.int(1), c.int(2)
	f, err := c.file(0)
	switch {
	case fd == c.int(0) || flags&^syscall.O_CLOEXEC != 0:
		return 0, syscall.EINVAL
	case err != nil:
		return 0, err
	case c.traced == nil && c.descriptors.low <= fd && fd < FirstDescriptor:
		return 0, c.unserved("onto descriptor %d", fd)
	case c.descriptors.slotOf(fd) < 0:
		return 0, syscall.EBADF
	}
	c.use(f)
	// Closing may take time, in which another task can be given the number.
	for c.Has(fd) {
		c.closeDescriptor(fd)
	}
	c.installAt(fd, f, flags != 0)
	c.doneWith(f)
	return fd, nil
}

// changeableFlags are those that F_SETFL sets.
const changeableFlags = syscall.O_APPEND | syscall.O_NONBLOCK | syscall.O_DIRECT | syscall.O_NOATIME

func sysFcntl(c *call, f file) (int, error) {
	d, arg := f.common(), c.int(2)
	switch command := c.int(1); command {
	case syscall.F_DUPFD, syscall.F_DUPFD_CLOEXEC:
		if arg < 0 || arg >= FirstDescriptor+maxDescriptors {
			return 0, syscall.EINVAL
		}
		return c.installFrom(arg, f, command == syscall.F_DUPFD_CLOEXEC)
	case syscall.F_GETFD:
		if c.descriptors.find(c.int(0)).closeOnExec {
			return syscall.FD_CLOEXEC, nil
		}
	case syscall.F_SETFD:
		c.descriptors.find(c.int(0)).closeOnExec = arg&syscall.FD_CLOEXEC != 0
	case syscall.F_GETFL:
		return d.flags, nil
	case syscall.F_SETFL:
		d.flags = d.flags&^changeableFlags | arg&changeableFlags
	default:
		return f.fcntl(c, command)
	}
	return 0, nil
}

// Requests of ioctl that package unix does not name.
const (
	ioctlNonblocking   = 0x5421 // FIONBIO
	ioctlKeepOnExec    = 0x5450 // FIONCLEX
	ioctlCloseOnExec   = 0x5451 // FIOCLEX
	ioctlBytesReadable = unix.TIOCINQ
)

func sysIoctl(c *call, f file) (int, error) {
	switch request := uint32(c.args[1]); request {
	case ioctlNonblocking:
		d, on := f.common(), *required[int32](c, 2) != 0
		d.flags &^= syscall.O_NONBLOCK
		if on {
			d.flags |= syscall.O_NONBLOCK
		}
	case ioctlKeepOnExec, ioctlCloseOnExec:
		c.descriptors.find(c.int(0)).closeOnExec = request == ioctlCloseOnExec
	default:
		n, err := f.ioctl(request)
		if err != nil {
			return 0, err
		}
		*required[int32](c, 2) = int32(n)
	}
	return 0, nil
}
