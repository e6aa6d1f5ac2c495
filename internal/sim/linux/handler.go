//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// A handler serves one system call. Its error is, or wraps, a syscall.Errno.
//
// The functions in this file make the handlers of table.go. Each decodes what many calls
// have in common, and leaves the rest to the function that it is given.
type handler func(*call) (int, error)

// answer serves a call that has nothing to do, and returns 0 or always the same error.
func answer(err error) handler { return func(*call) (int, error) { return 0, err } }

// onFile serves a call on the file at argument 0, whatever its kind.
func onFile(serve func(*call, file) (int, error)) handler {
	return func(c *call) (int, error) {
		f, err := c.file(0)
		if err != nil {
			return 0, err
		}
		return serve(c, f)
	}
}

// onFileFor is onFile for a call that reads or writes the file.
func onFileFor(direction events, serve func(*call, file) (int, error)) handler {
	return func(c *call) (int, error) {
		f, err := c.fileFor(0, direction)
		if err != nil {
			return 0, err
		}
		return serve(c, f)
	}
}

// on serves a call that needs a file of the kind F at argument 0, and keeps that file open
// until the call ends. For another kind, the call returns otherwise, which may be nil.
func on[F file](otherwise error, serve func(*call, F) (int, error)) handler {
	return func(c *call) (int, error) {
		f, found, err := fileOf[F](c, 0, otherwise)
		if !found {
			return 0, err
		}
		c.use(f)
		defer c.doneWith(f)
		return serve(c, f)
	}
}

func onSocket(serve func(*call, socket) (int, error)) handler { return on(syscall.ENOTSOCK, serve) }

// atOffset serves pread and its kin, which take an offset at argument 3. It clears the flags
// at argument 5, so that preadv2 and pwritev2 can serve their older forms.
func atOffset[F file](serve func(*call, F) (int, error)) handler {
	return firstArgs(5, on(syscall.ESPIPE, func(c *call, f F) (int, error) {
		if c.long(3) < 0 {
			return 0, syscall.EINVAL
		}
		return serve(c, f)
	}))
}

// onProcess serves a call on the process whose pid is argument 0, or on the caller.
func onProcess(serve func(*call, *Process) (int, error)) handler {
	return func(c *call) (int, error) {
		if c.int(0) == 0 {
			return serve(c, c.Process)
		}
		if p := c.find(c.int(0)); p != nil {
			return serve(c, p)
		}
		return 0, syscall.ESRCH
	}
}

// as serves an old call by the newer one that takes these arguments.
func (c *call) as(serve handler, args ...uintptr) (int, error) {
	clear(c.args[copy(c.args[:], args):])
	return serve(c)
}

// firstArgs serves an old call that has n arguments by a newer one that has added flags
// after them, as pipe2 has to pipe.
func firstArgs(n int, serve handler) handler {
	return func(c *call) (int, error) { return c.as(serve, c.args[:n]...) }
}

// workingDir is AT_FDCWD as an argument.
const workingDir = 1<<64 + unix.AT_FDCWD

// inWorkingDir makes a call such as mkdir from one such as mkdirat. That gets the working
// directory, then the call's first n arguments, and then rest.
func inWorkingDir(serve handler, n int, rest ...uintptr) handler {
	return func(c *call) (int, error) {
		args := [len(c.args)]uintptr{workingDir}
		copy(args[1:], c.args[:n])
		copy(args[1+n:], rest)
		return c.as(serve, args[:]...)
	}
}

// ifExists is answer for a call that only checks that its path leads to a file.
func ifExists(flags int, result error) handler {
	return inWorkingDir(func(c *call) (int, error) {
		if _, err := c.statAt(flags); err != nil {
			return 0, err
		}
		return 0, result
	}, 1)
}

// ifOpen is answer for a call that only checks that its descriptor is open.
func ifOpen(result error) handler {
	return onFile(func(*call, file) (int, error) { return 0, result })
}
