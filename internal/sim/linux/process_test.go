//go:build linux && (amd64 || arm64)

package linux

import (
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

func TestUnservedCallFailsTheRunWithItsNameAndStack(t *testing.T) {
	returned := false
	f := simulate(1, func(_ *world.World, p *Process) {
		_, _ = caller{p}.call(syscall.SYS_PTRACE)
		returned = true
	}).Failure
	require.NotNil(t, f)
	assert.False(t, returned)
	assert.Equal(t, kernel.PropertyNotSimulated, f.Property)
	assert.Contains(t, f.Message, "system call ptrace")
	assert.Contains(t, f.Stacks[0].Frames, "process_test.go")
}

func TestDescriptorsAreTheLowestFree(t *testing.T) {
	require.Nil(t, simulate(1, func(_ *world.World, p *Process) {
		c := caller{p}
		for i := range 3 {
			fd, _ := c.call(syscall.SYS_DUP, 0)
			assert.Equal(t, FirstDescriptor+i, fd)
		}
		_, _ = c.call(syscall.SYS_CLOSE, FirstDescriptor+1)
		_, errno := c.call(syscall.SYS_CLOSE, FirstDescriptor+1)
		assert.Equal(t, syscall.EBADF, errno)
		fd, _ := c.call(syscall.SYS_DUP, 0)
		assert.Equal(t, FirstDescriptor+1, fd)

		for errno = 0; errno == 0; {
			_, errno = c.call(syscall.SYS_DUP, 0)
		}
		assert.Equal(t, syscall.EMFILE, errno)
		assert.True(t, p.Has(FirstDescriptor+maxDescriptors-1))
	}).Failure)
}

func TestNilPointerIsEFAULT(t *testing.T) {
	onBoth(t, func(t *testing.T, c caller) {
		_, errno := c.call(syscall.SYS_FSTAT, 1, 0)
		assert.Equal(t, syscall.EFAULT, errno)
	})
}

func TestWriteDoesNotAllocate(t *testing.T) {
	require.Nil(t, simulate(1, func(_ *world.World, p *Process) {
		b := new([64]byte)
		args := [6]uintptr{1, uintptr(unsafe.Pointer(b)), 64}
		assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = p.Serve(syscall.SYS_WRITE, &args, Stack{}) }))
		assert.NotNil(t, &b)
	}).Failure)
}

func TestACallThatFaultsDoesNotKeepItsFileOpen(t *testing.T) {
	onBoth(t, func(t *testing.T, c caller) {
		name := append([]byte(t.TempDir()), 0)
		if c.Process != nil {
			name = []byte("/\x00")
		}
		open := func() uintptr {
			fd, errno := c.call(syscall.SYS_OPENAT, workingDir, uintptr(unsafe.Pointer(&name[0])), syscall.O_RDONLY)
			require.Zero(t, errno)
			return uintptr(fd)
		}
		first, second := open(), open()
		defer c.call(syscall.SYS_CLOSE, second) //nolint:errcheck // It is open.
		_, errno := c.call(syscall.SYS_FLOCK, first, syscall.LOCK_EX)
		require.Zero(t, errno)
		_, errno = c.call(syscall.SYS_GETDENTS64, first, 0, 4096)
		require.Equal(t, syscall.EFAULT, errno)
		_, _ = c.call(syscall.SYS_CLOSE, first)
		_, errno = c.call(syscall.SYS_FLOCK, second, syscall.LOCK_EX|syscall.LOCK_NB)
		assert.Zero(t, errno)
	})
}

func TestAUnixSocketTellsWhoIsAtItsOtherEnd(t *testing.T) {
	require.Nil(t, simulate(1, func(_ *world.World, p *Process) {
		child, err := p.newChild()
		require.NoError(t, err)
		require.NoError(t, child.becomeChild(abi.Child{SetUser: true, UID: 7, GID: 8}))
		server, client := caller{p}, caller{child}
		must := func(n int, errno syscall.Errno) uintptr {
			require.Zero(t, errno)
			return uintptr(n)
		}
		peerOf := func(c caller, fd uintptr) (peer syscall.Ucred) {
			size := syscall.SizeofUcred
			must(c.call(syscall.SYS_GETSOCKOPT, fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED, uintptr(unsafe.Pointer(&peer)), uintptr(unsafe.Pointer(&size))))
			return peer
		}
		name := &syscall.RawSockaddrUnix{Family: syscall.AF_UNIX}
		listener := must(server.call(syscall.SYS_SOCKET, syscall.AF_UNIX, syscall.SOCK_STREAM))
		must(server.call(syscall.SYS_BIND, listener, uintptr(unsafe.Pointer(name)), 8))
		must(server.call(syscall.SYS_LISTEN, listener, 1))
		dialled := must(client.call(syscall.SYS_SOCKET, syscall.AF_UNIX, syscall.SOCK_STREAM))
		must(client.call(syscall.SYS_CONNECT, dialled, uintptr(unsafe.Pointer(name)), 8))
		accepted := must(server.call(syscall.SYS_ACCEPT4, listener))
		assert.Equal(t, syscall.Ucred{Pid: int32(child.pid), Uid: 7, Gid: 8}, peerOf(server, accepted))
		assert.Equal(t, syscall.Ucred{Pid: int32(p.pid)}, peerOf(client, dialled))
	}).Failure)
}
