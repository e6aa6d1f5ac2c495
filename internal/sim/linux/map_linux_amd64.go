package linux

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// The calls in this file map shared memory and files for an executable. The real kernel makes
// each map, and the simulator records which object lies behind it.

// sharedMemory is what the executables of a boot share through memory.
type sharedMemory struct {
	segments     []*segment
	lastObject   int64
	futexWaiters []*futexWaiter // in order of arrival
}

func (s *sharedMemory) newObject() int64 {
	s.lastObject++
	return -s.lastObject
}

// path is how another real process opens the file.
func (m *memfd) path() string { return fmt.Sprintf("/proc/%d/fd/%d", realPID, m.fd) }

var realPID = os.Getpid()

func sysTracedMmap(c *call, t *thread) (int, error) {
	m, f, err := c.newMapping()
	if err != nil {
		return 0, err
	}
	args := c.args
	args[3] &^= unix.MAP_LOCKED | unix.MAP_POPULATE
	if f == nil {
		args[3] |= syscall.MAP_ANON
		m.object = c.newObject()
		return t.mapReally(m, "", args)
	}
	m.object = f.file.Peek().Inode
	if installed := f.file.InstalledAt(); installed != "" {
		return t.mapReally(m, installed, args)
	}
	if err := c.mapFile(&m, f, args[2]); err != nil {
		return 0, err
	}
	if m.shared && m.source.mayWrite {
		f.file.ExpectStores() // The program may make it writable by mprotect, which is not traced.
	}
	return t.mapReally(m, f.file.Mirror().(*memfd).path(), args)
}

// mapReally has the real kernel make the map, and records it. Path is the real file to map, or
// "" for anonymous memory.
func (t *thread) mapReally(m mapping, path string, args [6]uintptr) (int, error) {
	var address uintptr
	var err error
	t.really(func() {
		if path == "" {
			address, err = t.real.Real(unix.SYS_MMAP, args[:]...)
		} else {
			address, err = t.real.MapFile(path, args)
		}
	})
	if err != nil {
		if m.source != nil {
			m.source.Unmap()
		}
		return 0, err
	}
	m.region = region{address, address + wholePages(args[1])}
	if m.shared || m.source != nil {
		t.call.addressSpace.record(m.region, m)
	} else {
		t.call.addressSpace.record(m.region)
	}
	return int(address), nil
}

// sysTracedMsync leaves it to the real kernel to say whether the rest of a region is mapped.
func sysTracedMsync(c *call, t *thread) (int, error) {
	_, err := sysMsync(c)
	if errors.Is(err, syscall.ENOMEM) {
		t.answered, err = true, nil
	}
	return 0, err
}

func sysTracedMunmap(c *call, t *thread) (int, error) {
	if r, err := c.region(); err == nil && r.length() > 0 {
		c.addressSpace.record(r)
	}
	t.answered = true
	return 0, nil
}

func sysTracedMremap(c *call, t *thread) (int, error) {
	old, _ := c.region() // The real kernel refuses a bad one.
	parts, _ := c.addressSpace.within(old)
	if len(parts) == 0 {
		t.answered = true
		return 0, nil
	}
	var address uintptr
	var err error
	t.really(func() { address, err = t.real.Real(unix.SYS_MREMAP, c.args[:]...) })
	if err != nil {
		return 0, err
	}
	m := parts[0]
	m.region = region{address, address + wholePages(c.args[2])}
	if m.source != nil {
		m.source.pieces++ // so that it outlives the old mapping
	}
	c.addressSpace.record(old)
	c.addressSpace.record(m.region, m)
	m.source.dropPiece()
	return int(address), nil
}
