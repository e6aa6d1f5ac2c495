//go:build race

// This file has the race detector's shadow memory: for each word of the program's,
// a list of the accesses that a later one could race with, the latest first. Any
// entries for what was released to the word come before them.

package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// detsimKind describes an access. Zero is an atomic read.
type detsimKind uint8

const (
	detsimWrite detsimKind = 1 << iota
	detsimPlain
	// detsimReleased marks an entry that is no access, but holds a detsimSync.
	detsimReleased
)

// detsimMaxReaders bounds the unordered reads and atomic writes of one boot that a
// word remembers. ThreadSanitizer keeps four accesses in all.
const detsimMaxReaders = 8

type detsimAccess struct {
	next   *detsimEntry
	thread *detsimIdentity
	origin detsimOrigin
	epoch  uint32
	// sharers, in the head of a list, counts the other words of the page that have that list.
	// A long range so takes one entry for each page. A shared list must not change.
	sharers uint16
	bytes   uint8 // a bit for each in the word
	kind    detsimKind
}

type detsimEntry struct {
	_ sys.NotInHeap
	detsimAccess
}

// sync uses the room of the origin, to keep an entry to 32 bytes.
func (e *detsimEntry) sync() **detsimSync { return (**detsimSync)(unsafe.Pointer(&e.origin)) }

// detsimDropList is for a word that no longer has the list.
//
//go:nosplit
func detsimDropList(head *detsimEntry) {
	if head != nil && head.sharers != 0 {
		head.sharers--
		return
	}
	for head != nil {
		e := head
		head = e.next
		if e.kind == detsimReleased {
			systemstack(func() { (*e.sync()).free() })
		}
		e.recycle()
	}
}

// detsimUnshare gives a word its own copy of a shared list.
//
//go:nosplit
func detsimUnshare(list **detsimEntry) {
	(*list).sharers--
	for ; *list != nil; list = &(*list).next {
		e := detsimNewEntry()
		e.detsimAccess, *list = (*list).detsimAccess, e
		e.sharers = 0
	}
}

//go:nosplit
func (e *detsimEntry) recycle() { e.next, detsimRun.spare = detsimRun.spare, e }

// detsimNewEntry returns one whose fields are all to be set.
//
//go:nosplit
func detsimNewEntry() *detsimEntry {
	if detsimRun.spare == nil {
		systemstack(detsimMakeEntries)
	}
	e := detsimRun.spare
	detsimRun.spare = e.next
	return e
}

func detsimMakeEntries() {
	const size, count = unsafe.Sizeof(detsimEntry{}), 128
	block := detsimRun.memory.alloc(size * count)
	for i := range uintptr(count) {
		(*detsimEntry)(add(block, (count-1-i)*size)).recycle()
	}
}

const (
	detsimPageSize   = 4 << 10
	detsimRegionSize = 64 << 20
	// detsimHeapOffset is where the heap follows the package-level variables.
	detsimHeapOffset = 4 << 30
)

// detsimPage and detsimRegion are the levels of a page table.
type detsimPage struct {
	_     sys.NotInHeap
	words [detsimPageSize / 8]*detsimEntry
}

//go:nosplit
func (p *detsimPage) list(offset uintptr) **detsimEntry { return &p.words[offset%detsimPageSize/8] }

type detsimRegion struct {
	_     sys.NotInHeap
	pages [detsimRegionSize / detsimPageSize]*detsimPage
}

// detsimUsedPage lists the places in the table that a run has filled.
type detsimUsedPage struct {
	_      sys.NotInHeap
	region *detsimRegion
	index  uintptr
	older  *detsimUsedPage
}

type detsimShadowMemory struct {
	regions [1 << 14]*detsimRegion
	newest  *detsimUsedPage
	// lock keeps the end of a run from taking a page away from a goroutine outside
	// the simulation, which has allocated memory and is clearing its shadow.
	lock mutex
}

var detsimShadow detsimShadowMemory

//go:nosplit
func detsimShadowOffset(addr uintptr) uintptr {
	if racedatastart <= addr && addr < racedataend {
		return addr - racedatastart&^(detsimPageSize-1)
	}
	return addr - racearenastart + detsimHeapOffset
}

//go:nosplit
func (m *detsimShadowMemory) find(offset uintptr) *detsimPage {
	if r := m.regions[offset/detsimRegionSize%uintptr(len(m.regions))]; r != nil {
		return r.pages[offset%detsimRegionSize/detsimPageSize]
	}
	return nil
}

//go:nosplit
func (m *detsimShadowMemory) addPage(offset uintptr) (page *detsimPage) {
	systemstack(func() {
		r := &m.regions[offset/detsimRegionSize%uintptr(len(m.regions))]
		if *r == nil {
			*r = (*detsimRegion)(detsimMap(unsafe.Sizeof(detsimRegion{})))
		}
		page = (*detsimPage)(detsimRun.memory.alloc(unsafe.Sizeof(detsimPage{})))
		used := (*detsimUsedPage)(detsimRun.memory.alloc(unsafe.Sizeof(detsimUsedPage{})))
		used.region, used.index, used.older = *r, offset%detsimRegionSize/detsimPageSize, m.newest
		used.region.pages[used.index], m.newest = page, used
	})
	return page
}

func (m *detsimShadowMemory) reset() {
	lock(&m.lock)
	for ; m.newest != nil; m.newest = m.newest.older {
		m.newest.region.pages[m.newest.index] = nil
	}
	unlock(&m.lock)
}

// detsimAllocated forgets the past of memory that any goroutine has just allocated.
// The system stack allocates only stacks and the runtime's own objects.
//
//go:nosplit
func detsimAllocated(p unsafe.Pointer, size uintptr) {
	gp, m := getg(), &detsimShadow
	if !detsimRun.active.Load() || gp != gp.m.curg {
		return
	}
	systemstack(func() {
		if gp.detsim {
			m.forget(uintptr(p), size, true)
			return
		}
		lock(&m.lock)
		m.forget(uintptr(p), size, false)
		unlock(&m.lock)
	})
}

// forget leaves the entries to the end of the run unless it is told to free them,
// which only a simulated goroutine may.
func (m *detsimShadowMemory) forget(addr, size uintptr, free bool) {
	start := detsimShadowOffset(addr)
	for offset, end := start&^7, start+size; offset < end; {
		page, pageEnd := m.find(offset), min(end, offset|(detsimPageSize-1)+1)
		for ; page != nil && offset < pageEnd; offset += 8 {
			list := page.list(offset)
			if *list == nil {
				continue
			}
			if free {
				detsimDropList(*list)
			}
			detsimRecentAt(addr + offset - start).word = 0
			*list = nil
		}
		offset = pageEnd
	}
}

// syncAt returns nil if nothing was released to addr, unless it is to add one.
func (m *detsimShadowMemory) syncAt(addr uintptr, add bool) *detsimSync {
	offset := detsimShadowOffset(addr)
	page := m.find(offset)
	if addr == 0 || page == nil && !add {
		return nil
	}
	if page == nil {
		page = m.addPage(offset)
	}
	list, bytes := page.list(offset), uint8(1)<<(offset%8)
	for e := *list; e != nil && e.kind == detsimReleased; e = e.next {
		if e.bytes == bytes {
			return *e.sync()
		}
	}
	if !add {
		return nil
	}
	if *list != nil && (*list).sharers != 0 {
		detsimUnshare(list)
	}
	e := detsimNewEntry()
	e.detsimAccess, *list = detsimAccess{next: *list, bytes: bytes, kind: detsimReleased}, e
	*e.sync() = (*detsimSync)(detsimRun.memory.alloc(unsafe.Sizeof(detsimSync{})))
	return *e.sync()
}
