//go:build linux && (amd64 || arm64)

package linux

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// The calls in this file move bytes from one descriptor to another. Each moves only
// a piece, as Linux may, and the caller asks again for the rest.

// maxPiece is small, because whatever a full socket does not take must be read again.
const maxPiece = 64 << 10

// offset is where a transfer begins: at the offset that argument i points at or,
// if that is nil, at the file's own.
func (c *call) offset(f *diskFile, i int) int64 {
	if given := optional[int64](c, i); given != nil {
		return *given
	}
	return f.file.Offset()
}

// advance stores where a transfer has ended, in the place from which offset took its start.
func (c *call) advance(f *diskFile, i int, to int64) {
	if given := optional[int64](c, i); given != nil {
		*given = to
	} else {
		_, _ = f.file.Lseek(to, io.SeekStart) // The transfer has just got there.
	}
}

// ends returns the files at two arguments, which a transfer reads and writes.
func (c *call) ends(in, out int) (from, to file, err error) {
	from, err = c.fileFor(in, readable)
	if err == nil {
		to, err = c.fileFor(out, writable)
	}
	if err == nil && to.common().flags&syscall.O_APPEND != 0 && to.waiters(writable) == nil {
		err = syscall.EINVAL
	}
	return from, to, err
}

// transfer calls move once both files are ready. If wait is false, a pipe that is not ready
// gives EAGAIN.
func (c *call) transfer(from, to file, wait bool, move func() (int, error)) (int, error) {
	when := func(f file, direction events, try func() (int, error)) (int, error) {
		pipe, isPipe := f.(*pipeEnd)
		ifReady := func() (int, error) {
			switch {
			case isPipe && pipe.readers.open == 0:
				return 0, syscall.EPIPE
			case f.ready()&(direction|broken|hungUp) != 0, isPipe && pipe.writers.open == 0:
				return try()
			}
			return 0, syscall.EAGAIN
		}
		if isPipe && !wait {
			return ifReady()
		}
		return c.blocking(f, direction, ifReady)
	}
	c.use(from)
	c.use(to)
	n, err := when(from, readable, func() (int, error) { return 0, nil })
	if err == nil {
		n, err = when(to, writable, move)
	}
	c.doneWith(from)
	c.doneWith(to)
	return n, err
}

// fromDisk moves up to length bytes, from the offset at argument i.
func (c *call) fromDisk(from *diskFile, i int, to file, length uintptr) (int, error) {
	offset := c.offset(from, i)
	if offset < 0 || !from.file.Peek().Mode.IsRegular() {
		return 0, syscall.EINVAL
	}
	b := c.buffer(int(min(length, maxPiece)))
	n, err := from.readAt(c, b, offset)
	if n == 0 {
		return 0, err
	}
	n, err = to.write(c, b[:n])
	if err == nil {
		c.advance(from, i, offset+int64(n))
	}
	return n, err
}

func sysSendfile(c *call) (int, error) {
	from, to, err := c.ends(1, 0)
	if err != nil {
		return 0, err
	}
	onDisk, ok := from.(*diskFile)
	if !ok {
		return 0, syscall.EINVAL
	}
	return c.transfer(from, to, true, func() (int, error) { return c.fromDisk(onDisk, 2, to, c.args[3]) })
}

func sysSplice(c *call) (int, error) {
	const inOffset, outOffset = 1, 3
	length := min(c.args[4], maxPiece)
	if length == 0 {
		return 0, nil
	}
	from, to, err := c.ends(0, 2)
	source, _ := from.(*pipeEnd)
	sink, _ := to.(*pipeEnd)
	fromDisk, _ := from.(*diskFile)
	toDisk, _ := to.(*diskFile)
	switch {
	case err != nil:
		return 0, err
	case source != nil && c.args[inOffset] != 0, sink != nil && c.args[outOffset] != 0:
		return 0, syscall.ESPIPE
	case source == nil && sink == nil, source != nil && sink != nil && source.pipe == sink.pipe,
		fromDisk == nil && c.args[inOffset] != 0, toDisk == nil && c.args[outOffset] != 0:
		return 0, syscall.EINVAL
	}
	return c.transfer(from, to, c.int(5)&unix.SPLICE_F_NONBLOCK == 0, func() (int, error) {
		switch {
		case source != nil:
			return c.fromPipe(source, to, outOffset, int(length))
		case fromDisk != nil:
			return c.fromDisk(fromDisk, inOffset, to, length)
		}
		// What is read from a socket cannot be put back, so it must fit.
		b := c.buffer(min(int(length), sink.room()))
		n, err := from.read(c, b)
		if err != nil {
			return 0, err
		}
		return sink.write(c, b[:n])
	})
}

// fromPipe moves up to length bytes, on a disk to the offset at argument i.
func (c *call) fromPipe(from *pipeEnd, to file, i, length int) (n int, err error) {
	data, err := from.peek(length)
	if len(data) == 0 {
		return 0, err
	}
	// Writing to a disk takes time, in which another task may use the pipe.
	data = append(c.buffer(len(data))[:0], data...)
	if onDisk, ok := to.(*diskFile); !ok || c.args[i] == 0 {
		n, err = to.write(c, data)
	} else if offset := c.offset(onDisk, i); offset < 0 {
		err = syscall.EINVAL
	} else {
		n, err = onDisk.writeAt(data, offset, onDisk.flags)
		c.advance(onDisk, i, offset+int64(n))
	}
	from.discard(max(n, 0))
	return n, err
}
