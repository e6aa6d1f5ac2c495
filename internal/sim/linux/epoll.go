//go:build linux && (amd64 || arm64)

package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// epoll serves programs that run an event loop of their own. It asks each file for
// its readiness, so a wait costs time in proportion to the number of files.
type epoll struct {
	pollable
	// Those that were reported last come last, so that a busy file cannot hide the others.
	interests []*interest
}

// interest is a file that is watched, with the descriptor under which it was added.
type interest struct {
	fd       int
	file     file
	event    unix.EpollEvent
	disabled bool // by EPOLLONESHOT

	// With EPOLLET, reported holds the events that have been reported and must not be again,
	// and uses is how many calls had been made on the file by then. Files do not announce
	// edges, so any further call on one is taken for an edge. Linux too may report more edges
	// than there were.
	reported events
	uses     uint64
}

func (*epoll) kind() string { return "epoll" }

func (e *epoll) ready() events {
	return readable.when(slices.ContainsFunc(e.interests, func(i *interest) bool { return i.pending() != 0 }))
}

func (i *interest) pending() events {
	d := i.file.common()
	if i.disabled || d.references == 0 {
		return 0
	}
	ready := readiness(i.file) & (events(i.event.Events) | alwaysReported)
	i.reported &= ready
	if i.uses != d.uses {
		i.reported = 0
	}
	return ready.when(ready != i.reported)
}

// collect fills out with the events that are pending, and forgets closed files.
func (e *epoll) collect(out []unix.EpollEvent) int {
	var reported []*interest
	rest := e.interests[:0]
	for _, i := range e.interests {
		var ready events
		if len(reported) < len(out) {
			ready = i.pending()
		}
		if ready != 0 {
			out[len(reported)] = i.report(ready)
			reported = append(reported, i)
		} else if i.file.common().references > 0 {
			rest = append(rest, i)
		}
	}
	e.interests = append(rest, reported...)
	return len(reported)
}

func (i *interest) report(ready events) unix.EpollEvent {
	event := i.event
	i.disabled = event.Events&unix.EPOLLONESHOT != 0
	i.reported, i.uses = ready.when(event.Events&unix.EPOLLET != 0), i.file.common().uses
	event.Events = uint32(ready)
	return event
}

func sysEpollCreate(c *call) (int, error) {
	if c.int(0) <= 0 {
		return 0, syscall.EINVAL
	}
	return c.as(sysEpollCreate1)
}

func sysEpollCreate1(c *call) (int, error) {
	if c.int(0)&^unix.EPOLL_CLOEXEC != 0 {
		return 0, syscall.EINVAL
	}
	return c.installNew(&epoll{}, syscall.O_RDWR, c.int(0))
}

func sysEpollCtl(c *call) (int, error) {
	op, fd := c.int(1), c.int(2)
	f, err := c.lookUp(fd)
	if err != nil {
		return 0, err
	}
	e, _, err := fileOf[*epoll](c, 0, syscall.EINVAL)
	if err != nil {
		return 0, err
	}
	inner, nested := f.(*epoll)
	switch at := slices.IndexFunc(e.interests, func(i *interest) bool { return i.fd == fd && i.file == f }); {
	case f.waiters(readable) == nil:
		return 0, syscall.EPERM
	case f == file(e):
		return 0, syscall.EINVAL
	case op == unix.EPOLL_CTL_ADD && nested && inner.reaches(e):
		return 0, syscall.ELOOP
	case op == unix.EPOLL_CTL_ADD && at >= 0:
		return 0, syscall.EEXIST
	case op == unix.EPOLL_CTL_ADD:
		e.interests = append(e.interests, &interest{fd: fd, file: f, event: *required[unix.EpollEvent](c, 3)})
	case op != unix.EPOLL_CTL_MOD && op != unix.EPOLL_CTL_DEL:
		return 0, syscall.EINVAL
	case at < 0:
		return 0, syscall.ENOENT
	case op == unix.EPOLL_CTL_MOD:
		e.interests[at] = &interest{fd: fd, file: f, event: *required[unix.EpollEvent](c, 3)}
	default:
		e.interests = slices.Delete(e.interests, at, at+1)
	}
	e.changed.WakeAll()
	return 0, nil
}

// reaches reports whether e watches other, through any number of epolls.
func (e *epoll) reaches(other *epoll) bool {
	return slices.ContainsFunc(e.interests, func(i *interest) bool {
		inner, nested := i.file.(*epoll)
		return nested && (inner == other || inner.reaches(other))
	})
}

func sysEpollPwait(c *call, e *epoll) (int, error) {
	c.maskAt(c.args[4])
	if c.int(2) <= 0 {
		return 0, syscall.EINVAL
	}
	out := results[unix.EpollEvent](c, 1, c.int(2))
	return c.awaitAny(c.milliseconds(3), func() int { return e.collect(out) }, func() { c.watch(e, readable) })
}

// watchFiles has the running task woken by a change in any of e's files.
func (e *epoll) watchFiles(p *Process) {
	for _, i := range e.interests {
		if !i.disabled {
			p.watch(i.file, events(i.event.Events))
		}
	}
}
