package simdisk

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// PageSize is the unit of the page cache, and of space on the disk.
	PageSize = 4096

	// A disk's first pages come from Go's heap, and the rest from slabs outside
	// it. The collector lets the heap grow to twice what is live, so a full disk
	// on the heap would cost twice its size.
	maxHeapPages = 16 << 20 / PageSize
	slabPages    = 4 << 20 / PageSize
	// maxSpare bounds the freed pages of the heap that are kept for reuse.
	maxSpare = 256
)

type page [PageSize]byte

// memory hands out a disk's pages, and tells the kernel how much the disk holds.
// Each page has one owner, a file or an undo record, which must free it.
type memory struct {
	kernel         *kernel.Kernel
	held, reported int64 // bytes
	heapPages      int
	spare          []*page
	slabs          []*slab // by address
	roomy          []*slab // those with a free page
	usedSlabs      bool
	released       bool // the slabs are gone, and with them some files' pages
}

type slab struct {
	bytes []byte
	free  []uint16 // numbers of pages
}

func (s *slab) start() uintptr { return uintptr(unsafe.Pointer(&s.bytes[0])) }

func (m *memory) hold(bytes int64) {
	m.held += bytes
	if m.held < m.reported {
		m.report()
	}
}

// report tells the kernel how much the disk holds. Too much ends the calling task, so growth is
// reported only between changes, when the disk is consistent.
func (m *memory) report() {
	growth := m.held - m.reported
	m.reported = m.held
	m.kernel.HoldOnDisk(growth)
}

// newPage returns a page of zeros.
func (m *memory) newPage() *page {
	m.hold(PageSize)
	if len(m.roomy) == 0 && (m.heapPages < maxHeapPages || !m.addSlab()) {
		return m.heapPage()
	}
	s := m.roomy[len(m.roomy)-1]
	i := int(s.free[len(s.free)-1])
	s.free = s.free[:len(s.free)-1]
	if len(s.free) == 0 {
		m.roomy = m.roomy[:len(m.roomy)-1]
	}
	return (*page)(s.bytes[i*PageSize:])
}

func (m *memory) heapPage() *page {
	m.heapPages++
	if len(m.spare) == 0 {
		return new(page)
	}
	pg := m.spare[len(m.spare)-1]
	m.spare = m.spare[:len(m.spare)-1]
	clear(pg[:])
	return pg
}

func (m *memory) addSlab() bool {
	s := &slab{}
	m.kernel.Real(func() { s.bytes = mapSlab() })
	if s.bytes == nil {
		return false
	}
	if !m.usedSlabs {
		m.usedSlabs = true
		m.kernel.AtEnd(func() {
			for _, s := range m.slabs {
				m.kernel.Real(func() { unmapSlab(s.bytes) })
			}
			m.slabs, m.roomy, m.released = nil, nil, true
		})
	}
	s.free = make([]uint16, slabPages)
	for i := range s.free {
		s.free[i] = uint16(slabPages - 1 - i)
	}
	m.slabs, m.roomy = slices.Insert(m.slabs, m.slabsUpTo(s.start()), s), append(m.roomy, s)
	return true
}

// slabsUpTo counts the slabs that start at or below an address.
func (m *memory) slabsUpTo(address uintptr) int {
	i, _ := slices.BinarySearchFunc(m.slabs, address+1, func(s *slab, a uintptr) int { return cmp.Compare(s.start(), a) })
	return i
}

func (m *memory) free(pg *page) {
	m.hold(-PageSize)
	address := uintptr(unsafe.Pointer(pg))
	i := m.slabsUpTo(address) - 1
	if i < 0 || address-m.slabs[i].start() >= slabPages*PageSize {
		m.heapPages--
		if len(m.spare) < maxSpare && !m.released {
			m.spare = append(m.spare, pg)
		}
		return
	}
	s := m.slabs[i]
	clear(pg[:])
	s.free = append(s.free, uint16((address-s.start())/PageSize))
	switch {
	case len(s.free) == 1:
		m.roomy = append(m.roomy, s)
	case len(s.free) == slabPages && len(m.roomy) > 1:
		m.slabs = slices.Delete(m.slabs, i, i+1)
		m.roomy = slices.DeleteFunc(m.roomy, func(other *slab) bool { return other == s })
		m.kernel.Real(func() { unmapSlab(s.bytes) })
	}
}
