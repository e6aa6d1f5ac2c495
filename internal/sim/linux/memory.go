//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"unsafe"
)

// Stack is where the calling goroutine's stack lay when its arguments were
// turned into integers. The zero value says that none points into a stack.
type Stack struct {
	Low, High uintptr
	// Top points at the runtime's own record of High, which follows the stack.
	Top *uintptr
}

const (
	pageSize = 4096
	// maxTransfer is the most that Linux reads or writes in one call.
	maxTransfer = 1<<31 - pageSize
	maxVectors  = 1024
	// maxScratch bounds the buffer that is kept from one call to the next.
	maxScratch = 1 << 20
)

// int is argument i as a C int, such as a descriptor or a set of flags.
func (c *call) int(i int) int { return int(int32(c.args[i])) }

// long is argument i as a C long, such as a length or an offset.
func (c *call) long(i int) int64 { return int64(c.args[i]) }

// pointer is argument i as an address, or nil if it lies in the first page. The
// stack must not move between reading its top and making the pointer.
//
//go:nosplit
//go:noinline
//go:norace
//go:nocheckptr
func (c *call) pointer(i int) unsafe.Pointer {
	address := c.args[i]
	if address < pageSize {
		return nil
	}
	if c.stack.Low <= address && address < c.stack.High {
		address += *c.stack.Top - c.stack.High
	}
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// fault ends the call with EFAULT.
func (c *call) fault() {
	c.badAddress = true
	panic(syscall.EFAULT)
}

// optional is argument i as a pointer that may be nil.
//
//go:nocheckptr
func optional[T any](c *call, i int) *T {
	if c.thread != nil {
		return (*T)(c.borrow(c.args[i], int(unsafe.Sizeof(*new(T)))))
	}
	return (*T)(c.pointer(i))
}

// setOptional stores a result at argument i, unless that is nil.
func setOptional[T any](c *call, i int, result T) {
	if p := optional[T](c, i); p != nil {
		*p = result
	}
}

// required is argument i as a pointer. If it is nil, the call ends with EFAULT.
func required[T any](c *call, i int) *T {
	p := optional[T](c, i)
	if p == nil {
		c.fault()
	}
	return p
}

// array is the n elements that argument i points at.
//
//go:nocheckptr
func array[T any](c *call, i, n int) []T {
	if c.thread != nil {
		return arrayAt[T](c, (*address)(&c.args[i]), n)
	}
	return sliceOf(c, (*T)(c.pointer(i)), n)
}

// An address is a pointer within a structure of the program's, such as an iovec. It must
// not be copied: the runtime keeps only the original up to date.
type address uintptr

// arrayAt is the n elements that an address points at.
//
//go:nocheckptr
func arrayAt[T any](c *call, at *address, n int) []T {
	if c.thread != nil && n > 0 {
		return sliceOf(c, (*T)(c.borrow(uintptr(*at), min(n, maxTransfer)*int(unsafe.Sizeof(*new(T))))), n)
	}
	return sliceOf(c, *(**T)(unsafe.Pointer(at)), n)
}

//go:nocheckptr
func sliceOf[T any](c *call, first *T, n int) []T {
	if n == 0 {
		return nil
	}
	if first == nil || n < 0 {
		c.fault()
	}
	n = min(n, maxTransfer)
	if c.thread == nil {
		for _, r := range c.addressSpace.unmapped {
			if start := uintptr(unsafe.Pointer(first)); r.start <= start && start < r.end {
				c.fault()
			}
		}
	}
	return unsafe.Slice(first, n)
}

// bytes is the buffer at argument i, whose length is the next argument. The call only
// reads it.
func (c *call) bytes(i int) []byte {
	n := int(c.args[i+1])
	if c.thread != nil && n > 0 {
		return c.copyIn(c.args[i], c.allocate(min(n, maxTransfer)))
	}
	return array[byte](c, i, n)
}

// results is an array that the call only writes, from the start. The call's result must be
// the number of elements that it has filled.
//
//go:nocheckptr
func results[T any](c *call, i, n int) []T {
	if c.thread != nil && n > 0 {
		return sliceOf(c, (*T)(c.reserve(c.args[i], min(n, maxTransfer), int(unsafe.Sizeof(*new(T))))), n)
	}
	return array[T](c, i, n)
}

// output is results for the buffer at argument i, whose length is the next argument.
func (c *call) output(i int) []byte { return results[byte](c, i, int(c.args[i+1])) }

// string copies the NUL-terminated string at argument i.
//
//go:nocheckptr
func (c *call) string(i int) string {
	if c.thread != nil {
		return c.copyString(c.args[i])
	}
	first, n := required[byte](c, i), 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(first), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(first, n))
}

// iovec is one piece of a buffer.
type iovec struct {
	base   address
	length int
}

// vectors is the array of iovecs at argument i, whose length is the next argument.
func (c *call) vectors(i int) ([]iovec, error) {
	if c.args[i+1] > maxVectors {
		return nil, syscall.EINVAL
	}
	return array[iovec](c, i, int(c.args[i+1])), nil
}

// buffer returns n bytes on the heap, which are good until the call ends or asks again.
func (c *call) buffer(n int) []byte {
	if n > maxScratch {
		return make([]byte, n)
	}
	if n > cap(c.scratch) {
		c.scratch = make([]byte, max(n, 2*cap(c.scratch)))
	}
	return c.scratch[:n]
}

// bufferFor returns a buffer as long as all the vectors together.
func (c *call) bufferFor(vectors []iovec) []byte {
	total := 0
	for i := range vectors {
		if v := &vectors[i]; v.length < 0 || v.length > 0 && v.base == 0 {
			c.fault()
		}
		total += min(vectors[i].length, maxTransfer)
	}
	return c.buffer(min(total, maxTransfer))
}

// gather joins the vectors' bytes, so that they can be written in one piece.
func (c *call) gather(vectors []iovec) []byte {
	b, n := c.bufferFor(vectors), 0
	for i := range vectors {
		n += copy(b[n:], arrayAt[byte](c, &vectors[i].base, vectors[i].length))
	}
	return b
}

// scatter spreads b over the vectors.
func (c *call) scatter(vectors []iovec, b []byte) {
	for i := range vectors {
		b = b[copy(arrayAt[byte](c, &vectors[i].base, min(vectors[i].length, len(b))), b):]
	}
}

// PathAt returns the string that an argument points at, or "" if it is nil. It is for the
// guard of the real kernel, whose calls no process serves.
func PathAt(argument uintptr, stack Stack) string {
	c := &call{args: [6]uintptr{argument}, stack: stack}
	if c.pointer(0) == nil {
		return ""
	}
	return c.string(0)
}
