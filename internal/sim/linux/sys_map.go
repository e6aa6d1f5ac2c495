//go:build linux && (amd64 || arm64)

package linux

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// maxMapLength is more than Linux has addresses for.
const maxMapLength = 1 << 46

func wholePages(length uintptr) uintptr { return (length + pageSize - 1) &^ (pageSize - 1) }

// region decodes an address and a length, at arguments 0 and 1.
func (c *call) region() (region, error) {
	if c.args[0]%pageSize != 0 || c.args[1] > maxMapLength {
		return region{}, syscall.EINVAL
	}
	return region{c.args[0], c.args[0] + wholePages(c.args[1])}, nil
}

// lacksMemory fails the run. The real machine's limits must not reach the program.
func (c *call) lacksMemory(length uintptr, err error) error {
	c.Refuse(fmt.Sprintf("needed a map of %d bytes that the real machine refused (%v)", length, err))
	return err
}

// newMapping checks the arguments of mmap. The file is nil for anonymous memory.
func (c *call) newMapping() (m mapping, f *diskFile, err error) {
	flags := c.int(3)
	m = mapping{shared: flags&syscall.MAP_SHARED != 0, offset: c.long(5)}
	if m.offset%pageSize != 0 {
		return m, nil, syscall.EINVAL
	}
	if flags&syscall.MAP_ANON == 0 && !c.isZeroDevice(c.int(4)) {
		f, _, err = fileOf[*diskFile](c, 4, syscall.ENODEV)
	}
	switch {
	case err != nil:
	case c.args[1] == 0 || flags&syscall.MAP_TYPE == 0 || flags&syscall.MAP_TYPE > unix.MAP_SHARED_VALIDATE:
		err = syscall.EINVAL
	case c.args[1] > maxMapLength || flags&syscall.MAP_HUGETLB != 0:
		err = syscall.ENOMEM
	case flags&syscall.MAP_TYPE == unix.MAP_SHARED_VALIDATE && flags&unix.MAP_SYNC != 0:
		err = syscall.EOPNOTSUPP
	}
	return m, f, err
}

func (c *call) isZeroDevice(fd int) bool {
	d, ok := c.descriptors.fileAt(fd).(*device)
	return ok && d.path == "/dev/zero"
}

func sysMmap(c *call) (int, error) {
	length, protection, flags := wholePages(c.args[1]), c.args[2], c.int(3)
	m, f, err := c.newMapping()
	if err != nil {
		return 0, err
	}
	// Other flags are left out. MAP_POPULATE, above all, would cost real memory.
	address, realFlags, realFile := uintptr(0), syscall.MAP_PRIVATE|syscall.MAP_NORESERVE, -1
	if m.shared {
		realFlags = syscall.MAP_SHARED | syscall.MAP_NORESERVE
	}
	if flags&(syscall.MAP_FIXED|unix.MAP_FIXED_NOREPLACE) != 0 {
		r, err := c.ownRegion()
		if err != nil {
			return 0, err
		}
		if flags&unix.MAP_FIXED_NOREPLACE != 0 {
			return 0, syscall.EEXIST
		}
		address, realFlags = r.start, realFlags|syscall.MAP_FIXED
	}
	if f == nil {
		realFlags |= syscall.MAP_ANON
	} else if err := c.mapFile(&m, f, protection); err != nil {
		return 0, err
	} else {
		realFile = m.source.Mirror().(*memfd).fd
	}
	address, err = c.realCall(syscall.SYS_MMAP, address, length, protection, uintptr(realFlags), uintptr(realFile), uintptr(m.offset))
	if err != nil {
		return 0, c.lacksMemory(length, err)
	}
	m.region = region{address, address + length}
	c.watchMappings()
	c.addressSpace.record(m.region, m)
	return int(address), nil
}

func (c *call) mapFile(m *mapping, f *diskFile, protection uintptr) error {
	stores := m.shared && protection&syscall.PROT_WRITE != 0
	switch {
	case m.offset < 0 || m.offset > simdisk.MaxSparseSize:
		return syscall.EOVERFLOW
	case !f.allows(readable) || stores && !f.allows(writable):
		return syscall.EACCES
	case !f.file.Peek().Mode.IsRegular():
		return syscall.ENODEV
	}
	if err := f.file.Map(c.newMemfd); err != nil {
		return c.lacksMemory(c.args[1], err)
	}
	m.source = &mappedFile{File: f.file, mayWrite: f.allows(writable)}
	if stores {
		f.file.ExpectStores()
	}
	return nil
}

// ownRegion is region for a call that would harm memory that is not the process's
// own, such as Go's heap, which all hosts share.
func (c *call) ownRegion() (region, error) {
	r, err := c.region()
	if _, covered := c.addressSpace.within(r); err == nil && !covered {
		err = c.unserved("on memory that it has not mapped")
	}
	return r, err
}

func sysMunmap(c *call) (int, error) {
	r, err := c.region()
	if err != nil || r.length() == 0 {
		return 0, syscall.EINVAL
	}
	parts, _ := c.addressSpace.within(r)
	for _, m := range parts {
		c.unmap(m.region)
	}
	return 0, nil
}

// sysMremap always moves a mapping that grows, since whether there is room after
// it depends on the real machine.
func sysMremap(c *call) (int, error) {
	old, err := c.region()
	length, flags := wholePages(c.args[2]), c.int(3)
	parts, covered := c.addressSpace.within(old)
	switch {
	case err != nil || length == 0 || old.length() == 0:
		return 0, syscall.EINVAL
	case flags&^unix.MREMAP_MAYMOVE != 0:
		return 0, c.unserved("with flags %#x", flags)
	case !covered || len(parts) > 1 && length > old.length():
		return 0, syscall.EFAULT
	case length < old.length():
		c.unmap(region{old.start + length, old.end})
		fallthrough
	case length == old.length():
		return int(old.start), nil
	case flags == 0 || length > maxMapLength:
		return 0, syscall.ENOMEM
	}
	address, err := c.realCall(syscall.SYS_MMAP, 0, length, syscall.PROT_NONE, blankMemory, ^uintptr(0))
	if err != nil {
		return 0, c.lacksMemory(length, err)
	}
	m := parts[0]
	m.region = region{address, address + length}
	if _, err = c.realCall(syscall.SYS_MREMAP, old.start, old.length(), length, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED, address); err != nil {
		c.unmapReally(m.region)
		return 0, err
	}
	c.addressSpace.record(m.region, m)
	c.addressSpace.record(old)
	return int(address), nil
}

func sysMprotect(c *call) (int, error) {
	r, err := c.ownRegion()
	if err != nil {
		return 0, err
	}
	parts, _ := c.addressSpace.within(r)
	for _, m := range parts {
		if m.source != nil && m.shared && c.int(2)&syscall.PROT_WRITE != 0 {
			if !m.source.mayWrite {
				return 0, syscall.EACCES
			}
			m.source.ExpectStores()
		}
	}
	_, err = c.realCall(syscall.SYS_MPROTECT, r.start, r.length(), c.args[2])
	return 0, err
}

// sysMsync does nothing without MS_SYNC, like Linux's.
func sysMsync(c *call) (int, error) {
	const both = syscall.MS_SYNC | syscall.MS_ASYNC
	r, err := c.region()
	flags := c.int(2)
	if err != nil || flags&^(both|syscall.MS_INVALIDATE) != 0 || flags&both == both {
		return 0, syscall.EINVAL
	}
	parts, covered := c.addressSpace.within(r)
	for _, m := range parts {
		if flags&syscall.MS_SYNC != 0 && m.shared && m.source != nil && m.source.mayWrite {
			if err := m.source.SyncRange(m.offset, m.offset+int64(m.length())); err != nil {
				return 0, err
			}
		}
	}
	if !covered {
		return 0, syscall.ENOMEM
	}
	return 0, nil
}

// sysMadvise ignores all advice that leaves the contents of memory alone, or may.
func sysMadvise(c *call) (int, error) {
	advice := c.int(2)
	if advice != syscall.MADV_DONTNEED && advice != syscall.MADV_REMOVE {
		if _, err := c.region(); err != nil || advice < 0 || advice > unix.MADV_COLLAPSE {
			return 0, syscall.EINVAL
		}
		return 0, nil
	}
	r, err := c.ownRegion()
	parts, _ := c.addressSpace.within(r)
	for i := 0; i < len(parts) && err == nil; i++ {
		switch m := parts[i]; {
		case advice == syscall.MADV_DONTNEED || m.source == nil:
			_, err = c.realCall(syscall.SYS_MADVISE, m.start, m.length(), uintptr(advice))
		case !m.shared || !m.source.mayWrite:
			err = syscall.EACCES
		default:
			return 0, m.source.Allocate(simdisk.Allocation{Zero: true, KeepSize: true}, m.offset, int64(m.length()))
		}
	}
	return 0, err
}

func sysMincore(c *call) (int, error) {
	r, err := c.region()
	if err != nil {
		return 0, err
	}
	resident := array[byte](c, 2, int(r.length()/pageSize))
	for i := range resident {
		resident[i] = 1
	}
	return 0, nil
}
