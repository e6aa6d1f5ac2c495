package linux

import (
	"encoding/binary"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/ptrace"
)

// The calls in this file start and end the threads and the children of an executable.

const (
	threadFlags = unix.CLONE_VM | unix.CLONE_FS | unix.CLONE_FILES | unix.CLONE_SIGHAND | unix.CLONE_THREAD
	// The real kernel acts on realFlags. The simulator carries out or ignores ownFlags.
	realFlags = threadFlags | unix.CLONE_SETTLS
	ownFlags  = unix.CLONE_VFORK | unix.CLONE_PARENT_SETTID | unix.CLONE_CHILD_SETTID | unix.CLONE_CHILD_CLEARTID |
		unix.CLONE_SYSVSEM | unix.CLONE_DETACHED | unix.CLONE_UNTRACED | 0xff
)

func sysFork(c *call, _ *thread) (int, error) {
	return c.as(onThread(sysClone), uintptr(syscall.SIGCHLD))
}

func sysVfork(c *call, _ *thread) (int, error) {
	return c.as(onThread(sysClone), unix.CLONE_VM|unix.CLONE_VFORK|uintptr(syscall.SIGCHLD))
}

func sysClone(c *call, t *thread) (int, error) {
	flags, parentTID, childTID := c.args[0], c.args[2], c.args[3]
	isThread := flags&threadFlags == threadFlags
	if flags&^(realFlags|ownFlags) != 0 || !isThread && flags&threadFlags&^unix.CLONE_VM != 0 {
		return 0, syscall.EINVAL
	}
	if !isThread && len(c.processes) >= maxProcesses {
		return 0, syscall.EAGAIN
	}
	var real *ptrace.Thread
	var err error
	t.really(func() { real, err = t.real.Clone(flags&realFlags, c.args[1], c.args[4]) })
	if err != nil {
		c.Refuse("needed a thread that the real machine refused (" + err.Error() + ")")
	}
	var child *thread
	if isThread {
		child = t.image.startThread(c.proc, c.newID(), real)
	} else {
		child = c.fork(t.image, real, flags&unix.CLONE_VM != 0)
	}
	id := binary.NativeEndian.AppendUint32(nil, uint32(child.id))
	if flags&unix.CLONE_PARENT_SETTID != 0 {
		t.Write(parentTID, id)
	}
	if flags&unix.CLONE_CHILD_SETTID != 0 {
		child.Write(childTID, id)
	}
	if flags&unix.CLONE_CHILD_CLEARTID != 0 {
		child.clearAt = childTID
	}
	for flags&unix.CLONE_VFORK != 0 && child.call.addressSpace == c.addressSpace {
		c.kernel.Wait(&c.childChanged, "a child of vfork to start its program")
	}
	return child.id, nil
}

// fork makes the process whose only thread is real.
func (c *call) fork(parent *image, real *ptrace.Thread, sharesMemory bool) *thread {
	child, _ := c.newChild() // The caller has seen that there is room.
	child.proc, child.descriptors = c.proc.Spawn(), c.descriptors
	child.proc.Executable = c.proc.Executable
	child.descriptors.slots = slices.Clone(c.descriptors.slots)
	for _, d := range child.descriptors.slots {
		if d.file != nil {
			hold(d.file)
		}
	}
	if sharesMemory {
		child.addressSpace = c.addressSpace
		child.addressSpace.users++
	} else {
		for _, m := range c.addressSpace.mappings {
			child.addressSpace.record(m.region, m)
		}
	}
	m := newImage(child, child.proc, real, signalState{actions: parent.actions})
	child.traced = m
	return m.threads[0]
}

func sysExit(c *call, t *thread) (int, error) {
	m := t.image
	if len(m.threads) == 1 {
		return sysExitGroup(c)
	}
	m.threads = slices.DeleteFunc(m.threads, func(other *thread) bool { return other == t })
	t.really(t.real.Exit)
	if t.clearAt != 0 {
		t.Write(t.clearAt, make([]byte, 4))
		c.wakeFutex(c.futexAt(t.clearAt), 1, anyBits)
	}
	return 0, nil
}

func sysGettid(_ *call, t *thread) (int, error) { return t.id, nil }

func sysSetTidAddress(c *call, t *thread) (int, error) {
	t.clearAt = c.args[0]
	return t.id, nil
}
