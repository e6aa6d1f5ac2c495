//go:build race

// This file has the race detector's allocator, which is off the heap.

package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

const (
	detsimChunkSize = 4 << 20
	// detsimKeptChunks is how many an arena keeps for the next run.
	detsimKeptChunks = 16
)

// detsimArena hands out zeroed blocks whose sizes are powers of two.
type detsimArena struct {
	used, spare *detsimChunk
	next, end   uintptr
	freed       [64]uintptr // lists of blocks, by the logarithm of their size
}

type detsimChunk struct {
	_    sys.NotInHeap
	next *detsimChunk
	size uintptr
}

func detsimMap(size uintptr) unsafe.Pointer {
	p := sysAllocOS(size, "detsim race detector")
	if p == nil {
		throw("detsim: out of memory for the race detector")
	}
	return p
}

func detsimSizeClass(size uintptr) int { return sys.Len64(uint64(max(size, 32) - 1)) }

func detsimBlockSize(size uintptr) uintptr { return 1 << detsimSizeClass(size) }

func (a *detsimArena) alloc(size uintptr) unsafe.Pointer {
	list, size := &a.freed[detsimSizeClass(size)], detsimBlockSize(size)
	block := *list
	if block != 0 {
		*list = *(*uintptr)(unsafe.Pointer(block))
	} else {
		if a.next+size > a.end {
			a.grow(size)
		}
		block, a.next = a.next, a.next+size
	}
	memclrNoHeapPointers(unsafe.Pointer(block), size)
	return unsafe.Pointer(block)
}

func (a *detsimArena) free(block unsafe.Pointer, size uintptr) {
	list := &a.freed[detsimSizeClass(size)]
	*(*uintptr)(block), *list = *list, uintptr(block)
}

func (a *detsimArena) grow(size uintptr) {
	const header = 64
	c := a.spare
	size = max(size+header, detsimChunkSize)
	if c != nil && c.size >= size {
		a.spare = c.next
	} else {
		c = (*detsimChunk)(detsimMap(size))
		c.size = size
	}
	c.next, a.used = a.used, c
	a.next, a.end = uintptr(unsafe.Pointer(c))+header, uintptr(unsafe.Pointer(c))+c.size
}

// reset frees every block.
func (a *detsimArena) reset() {
	kept := 0
	for c := a.spare; c != nil; c = c.next {
		kept++
	}
	for c := a.used; c != nil; c = a.used {
		a.used = c.next
		if kept < detsimKeptChunks && c.size == detsimChunkSize {
			c.next, a.spare = a.spare, c
			kept++
		} else {
			sysFreeOS(unsafe.Pointer(c), c.size)
		}
	}
	*a = detsimArena{spare: a.spare}
}
