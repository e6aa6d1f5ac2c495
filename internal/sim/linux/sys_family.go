//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/kernel"
)

// The calls in this file wait for children, and arrange processes in groups.

// awaitChild returns a child that has news of the kinds that options ask for, or nil under
// WNOHANG. Which is -1 for any, 0 for the caller's group, and otherwise a pid or minus a group.
func (c *call) awaitChild(which, options int) (found *Process, err error) {
	candidates := 0
	look := func() bool {
		candidates = 0
		for _, p := range c.processes {
			if p.parent != c.Process || which != -1 && !c.names(which, p) {
				continue
			}
			candidates++
			if p.hasNews && options&p.kindOfNews() != 0 {
				found = p
				return true
			}
		}
		return candidates == 0 || options&unix.WNOHANG != 0
	}
	switch _, err := c.await(kernel.Never, look, func() { c.kernel.Join(&c.childChanged) }); {
	case err != nil:
		return nil, errRestart
	case candidates == 0:
		return nil, syscall.ECHILD
	case found != nil && options&unix.WNOWAIT == 0:
		found.hasNews = false
		if found.ended {
			found.reap()
		}
	}
	return found, nil
}

// names reports whether the first argument of kill or wait4 selects p, by its pid or its group.
func (c *call) names(which int, p *Process) bool {
	return which == p.pid || which == -p.group || which == 0 && p.group == c.group
}

func (p *Process) kindOfNews() int {
	switch {
	case p.ended:
		return unix.WEXITED
	case p.stopped:
		return unix.WSTOPPED
	}
	return unix.WCONTINUED
}

func sysWait4(c *call) (int, error) {
	child, err := c.awaitChild(c.int(0), c.int(2)&^unix.WNOWAIT|unix.WEXITED)
	if child == nil {
		return 0, err
	}
	setOptional(c, 1, child.news)
	setOptional(c, 3, unix.Rusage{})
	return child.pid, nil
}

func sysWaitid(c *call) (int, error) {
	which := c.int(1)
	switch c.int(0) {
	case unix.P_ALL:
		which = -1
	case unix.P_PGID:
		which = -which
	case unix.P_PID:
	default:
		return 0, syscall.EINVAL
	}
	child, err := c.awaitChild(which, c.int(3))
	if child != nil {
		setOptional(c, 2, child.childInfo().encode())
	} else if err == nil {
		setOptional(c, 2, siginfo{})
	}
	return 0, err
}

func sysGetppid(c *call) (int, error) { return c.parentID(), nil }

func (p *Process) parentID() int {
	switch {
	case p.parent != nil:
		return p.parent.pid
	case p.IsFirst():
		return parentPID
	}
	return initPID
}

func sysGetpgrp(c *call) (int, error) { return c.group, nil }

func sysGetpgid(_ *call, p *Process) (int, error) { return p.group, nil }

func sysGetsid(_ *call, p *Process) (int, error) { return p.session, nil }

func sysSetpgid(c *call, p *Process) (int, error) {
	group := c.int(1)
	switch {
	case p != c.Process && p.parent != c.Process:
		return 0, syscall.ESRCH
	case group < 0:
		return 0, syscall.EINVAL
	case group == 0:
		group = p.pid
	}
	if p.session == p.pid && group != p.pid {
		return 0, syscall.EPERM
	}
	p.group = group
	return 0, nil
}

func sysSetsid(c *call) (int, error) {
	if c.group == c.pid {
		return 0, syscall.EPERM
	}
	c.group, c.session = c.pid, c.pid
	return c.pid, nil
}

func sysExitGroup(c *call) (int, error) {
	c.Exit(c.int(0))
	c.kernel.Exit()
	return 0, nil
}
