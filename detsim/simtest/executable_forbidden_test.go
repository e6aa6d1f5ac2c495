//go:build linux && amd64

package simtest_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/dst/dst/detsim/simtest"
)

// forbid makes this process, and all that it starts, meet a seccomp action at one system call.
func forbid(t *testing.T, call, action uint32) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1},
		{Code: unix.BPF_RET, K: action},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	require.Zero(t, errno)
}

// A filter cannot be taken off, so each case runs in a copy of the test binary.
func TestAMachineThatForbidsTracingIsNamedAsTheCause(t *testing.T) {
	requireProcesses(t)
	const refuse, kill = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM), unix.SECCOMP_RET_KILL_PROCESS
	cases := []struct {
		call, action uint32
		want         string
	}{
		{unix.SYS_PTRACE, refuse, "ptrace"},
		{unix.SYS_PTRACE, kill, "ptrace"},
		{unix.SYS_PERSONALITY, refuse, "turning off random addresses"},
		{unix.SYS_PROCESS_VM_READV, refuse, "process_vm_readv and process_vm_writev"},
		{unix.SYS_PROCESS_VM_WRITEV, refuse, "process_vm_readv and process_vm_writev"},
		{unix.SYS_SECCOMP, refuse, "confining it with seccomp"},
	}
	if i, err := strconv.Atoi(os.Getenv("FORBIDDEN_CASE")); err == nil {
		forbid(t, cases[i].call, cases[i].action)
		simtest.Run(t, func(t *simtest.T) { t.Process("app", simtest.Executable("true")).Wait() }, simtest.Seeds(1))
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	for i, c := range cases {
		cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", "-detsim.shrink=0")
		cmd.Env = append(os.Environ(), fmt.Sprint("FORBIDDEN_CASE=", i), "TMPDIR="+t.TempDir())
		output, _ := cmd.CombinedOutput()
		assert.Regexp(t, "app cannot trace .*true: "+c.want+": this machine does not allow it.*\n.*seccomp=unconfined", string(output))
	}
}
