//go:build linux && (amd64 || arm64)

package linux

import (
	"slices"
	"sort"
	"syscall"

	"github.com/dst/dst/internal/sim/simdisk"
)

// region is a range of real addresses, in whole pages.
type region struct{ start, end uintptr }

func (r region) length() uintptr { return r.end - r.start }

// mapping is real memory that the process has mapped.
type mapping struct {
	region
	shared bool
	// source is nil for anonymous memory. Offset is that of start within it.
	source *mappedFile
	offset int64
	// object says what a shared mapping shows: a file's inode, or a negative ID from newObject.
	object int64
}

// mappedFile is shared by the pieces that munmap makes of a mapping.
type mappedFile struct {
	*simdisk.File
	mayWrite bool
	pieces   int
}

// clip returns the part of m that lies in r.
func (m mapping) clip(r region) mapping {
	start := max(m.start, r.start)
	m.offset += int64(start - m.start)
	m.region = region{start, max(start, min(m.end, r.end))}
	return m
}

// maxUnmapped is how many regions stay reserved after munmap, so that a stale
// pointer faults, and does not read whatever the real kernel puts there next.
const maxUnmapped = 16

// addressSpace is all the real memory of a process. The program's calls reach no other.
type addressSpace struct {
	mappings []mapping // by address
	unmapped []region
	watched  bool // by watchMappings
	// users counts the processes that have it. After vfork there are two.
	users int
}

func newAddressSpace() *addressSpace { return &addressSpace{users: 1} }

// leave releases the files of the mappings, unless another process still has them.
func (s *addressSpace) leave() {
	s.users--
	if s.users > 0 {
		return
	}
	for i := range s.mappings {
		s.mappings[i].source.dropPiece()
		s.mappings[i].source = nil
	}
}

func (f *mappedFile) dropPiece() {
	if f != nil {
		f.pieces--
		if f.pieces == 0 {
			f.Unmap()
		}
	}
}

// indexes bounds the mappings that overlap r.
func (s *addressSpace) indexes(r region) (from, to int) {
	return sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].end > r.start }),
		sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].start >= r.end })
}

// within returns the parts of mappings that lie in r, and whether they cover it.
func (s *addressSpace) within(r region) (parts []mapping, covered bool) {
	from, to := s.indexes(r)
	missing := r.length()
	for _, m := range s.mappings[from:max(from, to)] {
		parts = append(parts, m.clip(r))
		missing -= m.clip(r).length()
	}
	return parts, missing == 0
}

// record makes the table say that r holds these mappings, in place of what it held.
func (s *addressSpace) record(r region, now ...mapping) {
	from, to := s.indexes(r)
	old := slices.Clone(s.mappings[from:to])
	if len(old) > 0 {
		before, after := old[0].clip(region{0, r.start}), old[len(old)-1].clip(region{r.end, ^uintptr(0)})
		now = slices.DeleteFunc(slices.Concat([]mapping{before}, now, []mapping{after}), func(m mapping) bool { return m.length() == 0 })
	}
	s.mappings = slices.Replace(s.mappings, from, to, now...)
	for _, m := range now {
		if m.source != nil {
			m.source.pieces++
		}
	}
	for _, m := range old {
		m.source.dropPiece()
	}
}

// realCall makes a system call on the real kernel.
func (p *Process) realCall(number uintptr, args ...uintptr) (result uintptr, err error) {
	var a [6]uintptr
	copy(a[:], args)
	p.kernel.Real(func() {
		var errno syscall.Errno
		result, _, errno = syscall.Syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
		if errno != 0 {
			err = errno
		}
	})
	return result, err
}

const blankMemory = syscall.MAP_PRIVATE | syscall.MAP_ANON | syscall.MAP_NORESERVE

// blank frees the memory behind r, but keeps its addresses reserved. If the real kernel cannot
// split a mapping for that, the memory stays in use until r is unmapped.
func (p *Process) blank(r region, protection uintptr) {
	_, _ = p.realCall(syscall.SYS_MMAP, r.start, r.length(), protection, blankMemory|syscall.MAP_FIXED, ^uintptr(0))
}

func (p *Process) unmapReally(r region) { _, _ = p.realCall(syscall.SYS_MUNMAP, r.start, r.length()) }

// unmap takes away a region that the process has mapped.
func (p *Process) unmap(r region) {
	s := p.addressSpace
	p.blank(r, syscall.PROT_NONE)
	s.unmapped = append(s.unmapped, r)
	if len(s.unmapped) > maxUnmapped {
		p.unmapReally(s.unmapped[0])
		s.unmapped = s.unmapped[1:]
	}
	s.record(r)
}

// watchMappings frees the process's memory when it dies. A test may still hold
// slices of it, so the addresses stay valid, with zeros, until the run ends.
func (p *Process) watchMappings() {
	s := p.addressSpace
	if s.watched {
		return
	}
	s.watched = true
	p.proc.OnKill(func() {
		for _, m := range s.mappings {
			protection := uintptr(syscall.PROT_READ)
			// Writable memory counts against "ulimit -d", and a file's map may be huge.
			if m.source == nil {
				protection |= syscall.PROT_WRITE
			}
			p.blank(m.region, protection)
		}
		for _, r := range s.unmapped {
			p.unmapReally(r)
		}
	})
	p.kernel.AtEnd(func() {
		for _, m := range s.mappings {
			p.unmapReally(m.region)
		}
	})
}
