//go:build linux && (amd64 || arm64)

package linux

import (
	"encoding/binary"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// maxQueuedEvents is Linux's default.
const maxQueuedEvents = 16384

// inotify is a queue of what has been done to the files that it watches.
type inotify struct {
	pollable
	disk    *simdisk.Device
	watches map[int64]*watch // by inode
	inodes  map[int]int64    // by watch descriptor
	lastID  int

	queue      []inotifyEvent
	overflowed bool // the queue holds an IN_Q_OVERFLOW
}

type watch struct {
	id   int
	mask uint32
}

type inotifyEvent struct {
	watch        int
	mask, cookie uint32
	name         string
}

// size includes the name, with its NUL and padding.
func (e inotifyEvent) size() int {
	const header = unix.SizeofInotifyEvent
	if e.name == "" {
		return header
	}
	return header + (len(e.name)/header+1)*header
}

func (*inotify) kind() string { return "inotify" }

// Notify implements simdisk.Watcher.
func (in *inotify) Notify(inode int64, n simdisk.Notice) {
	w, mask := in.watches[inode], uint32(n.Activity)
	wanted := mask&w.mask&unix.IN_ALL_EVENTS != 0 && (!n.Unlinked || w.mask&unix.IN_EXCL_UNLINK == 0)
	if wanted {
		in.enqueue(inotifyEvent{w.id, mask, n.Cookie, n.Name})
	}
	if wanted && w.mask&unix.IN_ONESHOT != 0 || mask == unix.IN_DELETE_SELF {
		in.remove(w.id)
	}
}

// enqueue drops an event that equals the last one in all but its cookie, as Linux does.
func (in *inotify) enqueue(e inotifyEvent) {
	if n := len(in.queue); n >= maxQueuedEvents {
		if in.overflowed {
			return
		}
		e, in.overflowed = inotifyEvent{watch: -1, mask: unix.IN_Q_OVERFLOW}, true
	} else if n > 0 && in.queue[n-1] == (inotifyEvent{e.watch, e.mask, in.queue[n-1].cookie, e.name}) {
		return
	}
	in.queue = append(in.queue, e)
	in.changed.WakeAll()
}

func (in *inotify) remove(id int) {
	inode := in.inodes[id]
	in.disk.Unwatch(inode, in)
	delete(in.watches, inode)
	delete(in.inodes, id)
	in.enqueue(inotifyEvent{watch: id, mask: unix.IN_IGNORED})
}

func (in *inotify) read(_ *call, b []byte) (n int, err error) {
	if len(in.queue) == 0 {
		return 0, syscall.EAGAIN
	}
	for len(in.queue) > 0 && in.queue[0].size() <= len(b)-n {
		e := in.queue[0]
		out := b[n : n+e.size()]
		clear(out)
		for i, field := range [...]uint32{uint32(e.watch), e.mask, e.cookie, uint32(len(out) - unix.SizeofInotifyEvent)} {
			binary.NativeEndian.PutUint32(out[4*i:], field)
		}
		copy(out[unix.SizeofInotifyEvent:], e.name)
		in.overflowed = in.overflowed && e.mask != unix.IN_Q_OVERFLOW
		in.queue = in.queue[1:]
		n += len(out)
	}
	if n == 0 {
		return 0, syscall.EINVAL
	}
	return n, nil
}

func (in *inotify) ioctl(request uint32) (int, error) {
	if request != ioctlBytesReadable {
		return 0, syscall.ENOTTY
	}
	total := 0
	for _, e := range in.queue {
		total += e.size()
	}
	return total, nil
}

func (in *inotify) ready() events { return readable.when(len(in.queue) > 0) }

func (in *inotify) release(*call) {
	for inode := range in.watches {
		in.disk.Unwatch(inode, in)
	}
}

func sysInotifyInit1(c *call) (int, error) {
	in := &inotify{disk: c.disk, watches: map[int64]*watch{}, inodes: map[int]int64{}}
	return c.installNew(in, syscall.O_RDONLY, c.int(0))
}

func sysInotifyAddWatch(c *call, in *inotify) (int, error) {
	const (
		either = unix.IN_MASK_ADD | unix.IN_MASK_CREATE
		known  = unix.IN_ALL_EVENTS | unix.IN_UNMOUNT | unix.IN_Q_OVERFLOW | unix.IN_IGNORED | unix.IN_ONLYDIR |
			unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK | either | unix.IN_ISDIR | unix.IN_ONESHOT
	)
	mask := uint32(c.args[2])
	if mask == 0 || mask&^known != 0 || mask&either == either {
		return 0, syscall.EINVAL
	}
	path := simdisk.Path{Name: c.string(1), NoFollow: mask&unix.IN_DONT_FOLLOW != 0}
	inode, err := c.startWatching(path, mask&unix.IN_ONLYDIR != 0, in)
	w := in.watches[inode]
	switch {
	case err != nil:
		return 0, err
	case w == nil:
		in.lastID++
		w = &watch{id: in.lastID}
		in.watches[inode], in.inodes[w.id] = w, inode
	case mask&unix.IN_MASK_CREATE != 0:
		return 0, syscall.EEXIST
	case mask&unix.IN_MASK_ADD != 0:
		mask |= w.mask
	}
	w.mask = mask
	return w.id, nil
}

// startWatching returns the inode that is watched. A builtin never changes, so it only gets a
// number that no inode has.
func (c *call) startWatching(path simdisk.Path, onlyDir bool, in *inotify) (inode int64, err error) {
	b, found := c.builtinAt(path)
	switch {
	case !found:
		return c.files().Watch(path, onlyDir, in)
	case onlyDir && !b.is(syscall.S_IFDIR):
		return 0, syscall.ENOTDIR
	}
	return -int64(b.inode()), nil
}

func sysInotifyRmWatch(c *call, in *inotify) (int, error) {
	if _, ok := in.inodes[c.int(1)]; !ok {
		return 0, syscall.EINVAL
	}
	in.remove(c.int(1))
	return 0, nil
}
