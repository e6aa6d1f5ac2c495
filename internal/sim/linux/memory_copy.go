//go:build linux && (amd64 || arm64)

package linux

import (
	"bytes"
	"syscall"
	"unsafe"

	"github.com/dst/dst/internal/sim/kernel"
)

// An executable's memory is in another real process. So a handler works on copies of it,
// and what it has changed is copied back when the call ends.

// tracedThread is what any call may need of the thread of an executable that makes it.
type tracedThread interface {
	// Read and Write return how much of b there was memory for.
	Read(address uintptr, b []byte) int
	Write(address uintptr, b []byte) int
	// interrupted reports whether a signal must end a wait. Signalled is the list that is woken
	// when a signal arrives.
	interrupted() bool
	signalled() *kernel.WaitList
	// maskAt blocks the set of signals at an address while this call waits, as ppoll does. An
	// address of zero leaves the thread's own mask in force.
	maskAt(c *call, address uintptr)
}

// copies holds the copies of an executable's memory that one call has made.
type copies struct {
	arena    []byte // holds their bytes, and is used again by the next call
	borrowed []borrowed
	// The array that results has reserved, if any.
	resultsAt  uintptr
	results    []byte
	resultSize int
}

// borrowed is memory that the handler may read and write.
type borrowed struct {
	address     uintptr
	before, now []byte
}

// allocate returns n bytes with any contents, aligned for any type.
func (c *call) allocate(n int) []byte {
	rounded := (n + 7) &^ 7
	if rounded > maxScratch {
		return make([]byte, n)
	}
	if len(c.arena)+rounded > cap(c.arena) {
		c.arena = make([]byte, 0, max(pageSize, min(2*cap(c.arena), maxScratch), rounded))
	}
	start := len(c.arena)
	c.arena = c.arena[:start+rounded]
	return c.arena[start : start+n]
}

func (c *call) copyIn(address uintptr, b []byte) []byte {
	if c.thread.Read(address, b) < len(b) {
		c.fault()
	}
	return b
}

func (c *call) borrow(address uintptr, n int) unsafe.Pointer {
	if address < pageSize {
		return nil
	}
	b := borrowed{address, c.allocate(n), c.copyIn(address, c.allocate(n))}
	copy(b.before, b.now)
	c.borrowed = append(c.borrowed, b)
	return unsafe.Pointer(unsafe.SliceData(b.now))
}

func (c *call) reserve(address uintptr, count, size int) unsafe.Pointer {
	if address < pageSize {
		return nil
	}
	c.resultsAt, c.results, c.resultSize = address, c.allocate(count*size), size
	return unsafe.Pointer(unsafe.SliceData(c.results))
}

// maxString is the longest argument that Linux gives a program.
const maxString = 32 * pageSize

func (c *call) copyString(address uintptr) string {
	var text []byte
	for size := 256; len(text) < maxString; size = pageSize {
		// A piece stays within one page, since the next may not be there.
		piece := c.copyIn(address, c.buffer(min(size, int(pageSize-address%pageSize))))
		before, _, ended := bytes.Cut(piece, []byte{0})
		text, address = append(text, before...), address+uintptr(len(piece))
		if ended {
			break
		}
	}
	return string(text)
}

// copyBack ends a call, whose result was filled. It writes only the bytes that the handler has
// changed, since other threads may have written those around them while the call waited.
func (c *call) copyBack(filled int) (err error) {
	write := func(address uintptr, b []byte) {
		if len(b) > 0 && c.thread.Write(address, b) < len(b) {
			err = syscall.EFAULT
		}
	}
	for _, b := range c.borrowed {
		if !bytes.Equal(b.before, b.now) {
			from, to := 0, len(b.now)
			for b.before[from] == b.now[from] {
				from++
			}
			for b.before[to-1] == b.now[to-1] {
				to--
			}
			write(b.address+uintptr(from), b.now[from:to])
		}
	}
	if c.results != nil {
		write(c.resultsAt, c.results[:min(len(c.results), filled*c.resultSize)])
	}
	c.copies = copies{arena: c.arena[:0], borrowed: c.borrowed[:0]}
	return err
}
