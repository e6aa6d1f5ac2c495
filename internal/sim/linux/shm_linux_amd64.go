package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// segment is System V shared memory. The program knows it by the ID -object.
type segment struct {
	memory *memfd
	object int64
	info   unix.SysvShmDesc
	// removed says that IPC_RMID has been called, so it is freed once no process has it attached.
	removed bool
}

func (s *system) attachments(g *segment) (count uint64) {
	for _, p := range s.processes {
		for _, m := range p.addressSpace.mappings {
			if m.object == g.object {
				count++
			}
		}
	}
	return count
}

// findSegment first frees the segments that are removed and no longer attached.
func (s *system) findSegment(match func(*segment) bool) *segment {
	s.segments = slices.DeleteFunc(s.segments, func(g *segment) bool {
		gone := g.removed && s.attachments(g) == 0
		if gone {
			g.memory.Close()
		}
		return gone
	})
	if i := slices.IndexFunc(s.segments, match); i >= 0 {
		return s.segments[i]
	}
	return nil
}

func (c *call) segment() *segment {
	return c.findSegment(func(g *segment) bool { return g.object == -int64(c.int(0)) })
}

func sysShmget(c *call) (int, error) {
	key, size, flags := int32(c.args[0]), uint64(c.args[1]), c.int(2)
	g := c.findSegment(func(g *segment) bool { return key != unix.IPC_PRIVATE && g.info.Perm.Key == key && !g.removed })
	switch {
	case g != nil && flags&unix.IPC_CREAT != 0 && flags&unix.IPC_EXCL != 0:
		return 0, syscall.EEXIST
	case g != nil && size <= g.info.Segsz:
		return int(-g.object), nil
	case g == nil && key != unix.IPC_PRIVATE && flags&unix.IPC_CREAT == 0:
		return 0, syscall.ENOENT
	case g != nil || size == 0 || size > maxMapLength:
		return 0, syscall.EINVAL
	}
	memory, err := c.newMemfd()
	if err != nil {
		return 0, c.lacksMemory(c.args[1], err)
	}
	memory.Truncate(int64(wholePages(c.args[1])))
	if c.segments == nil {
		c.boot.Proc.OnKill(c.closeSegments)
	}
	u := c.config.User
	g = &segment{memory: memory.(*memfd), object: c.newObject(), info: unix.SysvShmDesc{
		Perm: unix.SysvIpcPerm{Key: key, Uid: u.UID, Gid: u.GID, Cuid: u.UID, Cgid: u.GID, Mode: uint32(flags & 0o777)}, Segsz: size, Cpid: int32(c.pid),
	}}
	c.segments = append(c.segments, g)
	return int(-g.object), nil
}

func (s *system) closeSegments() {
	for _, g := range s.segments {
		g.memory.Close()
	}
}

func sysShmat(c *call, t *thread) (int, error) {
	g := c.segment()
	if g == nil {
		return 0, syscall.EINVAL
	}
	args := [6]uintptr{c.args[1], uintptr(g.info.Segsz), syscall.PROT_READ | syscall.PROT_WRITE, syscall.MAP_SHARED}
	if c.int(2)&unix.SHM_RDONLY != 0 {
		args[2] = syscall.PROT_READ
	}
	if c.args[1] != 0 {
		args[3] |= unix.MAP_FIXED_NOREPLACE
	}
	return t.mapReally(mapping{shared: true, object: g.object}, g.memory.path(), args)
}

func sysShmdt(c *call, t *thread) (int, error) {
	s := c.addressSpace
	i := slices.IndexFunc(s.mappings, func(m mapping) bool { return m.start == c.args[0] && m.object < 0 })
	if i < 0 {
		return 0, syscall.EINVAL
	}
	r := s.mappings[i].region
	s.record(r)
	var err error
	t.really(func() { _, err = t.real.Real(unix.SYS_MUNMAP, r.start, r.length()) })
	return 0, err
}

func sysShmctl(c *call) (int, error) {
	switch g := c.segment(); {
	case g == nil:
		return 0, syscall.EINVAL
	case c.int(1) == unix.IPC_RMID:
		g.removed = true
	case c.int(1) == unix.IPC_STAT:
		g.info.Nattch = c.attachments(g)
		*required[unix.SysvShmDesc](c, 2) = g.info
	default:
		return 0, c.unserved("with command %d", c.int(1))
	}
	return 0, nil
}
