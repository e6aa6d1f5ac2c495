//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestEpollGivesEachReadyFileItsTurn(t *testing.T) {
	onBoth(t, func(t *testing.T, c caller) {
		must := func(n int, errno syscall.Errno) uintptr {
			require.Zero(t, errno)
			return uintptr(n)
		}
		e := must(c.call(unix.SYS_EPOLL_CREATE1, 0))
		var files [3]uintptr
		control := func(op uintptr, i int, flags uint32) syscall.Errno {
			event := &unix.EpollEvent{Events: unix.EPOLLIN | flags, Fd: int32(i)}
			_, errno := c.call(unix.SYS_EPOLL_CTL, e, op, files[i], uintptr(unsafe.Pointer(event)))
			return errno
		}
		wait := func(most uintptr) (ready []int32) {
			out := new([len(files)]unix.EpollEvent)
			for _, event := range out[:must(c.call(unix.SYS_EPOLL_PWAIT, e, uintptr(unsafe.Pointer(out)), most))] {
				ready = append(ready, event.Fd)
			}
			return ready
		}
		for i := range files {
			files[i] = must(c.call(unix.SYS_EVENTFD2, 1))
			require.Zero(t, control(unix.EPOLL_CTL_ADD, i, 0))
		}
		assert.Equal(t, syscall.EEXIST, control(unix.EPOLL_CTL_ADD, 0, 0))
		assert.Equal(t, []int32{0, 1}, wait(2))
		assert.Equal(t, []int32{2, 0}, wait(2))

		require.Zero(t, control(unix.EPOLL_CTL_MOD, 0, unix.EPOLLONESHOT))
		require.Zero(t, control(unix.EPOLL_CTL_DEL, 1, 0))
		assert.Equal(t, syscall.ENOENT, control(unix.EPOLL_CTL_DEL, 1, 0))
		assert.Equal(t, []int32{2, 0}, wait(3))
		assert.Equal(t, []int32{2}, wait(3))

		must(c.call(unix.SYS_CLOSE, files[2]))
		assert.Empty(t, wait(3))
		for _, fd := range []uintptr{files[0], files[1], e} {
			must(c.call(unix.SYS_CLOSE, fd))
		}
	})
}
