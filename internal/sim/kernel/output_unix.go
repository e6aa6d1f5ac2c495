//go:build unix

package kernel

import "golang.org/x/sys/unix"

// outputIsFull reports whether a write to the real standard output or error would
// wait for its reader, such as a pager.
func outputIsFull() bool {
	both := []unix.PollFd{{Fd: 1, Events: unix.POLLOUT}, {Fd: 2, Events: unix.POLLOUT}}
	ready, err := unix.Poll(both, 0)
	return err == nil && ready < len(both)
}
