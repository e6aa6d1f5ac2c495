//go:build linux && (amd64 || arm64)

package linux

import (
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A row says how a system call is served, or several that are served alike.
type row struct {
	names string
	serve handler
	// limits says how the call falls short of Linux's, if it does.
	limits string
}

// table lists every call that is served. A name that an architecture lacks, as
// arm64 lacks open, does not apply to it.
func table() []row {
	return []row{
		// Any descriptor.
		{"read", onFileFor(readable, sysRead), ""},
		{"write", onFileFor(writable, sysWrite), ""},
		{"readv", onFileFor(readable, sysReadv), ""},
		{"writev", onFileFor(writable, sysWritev), ""},
		{"close", sysClose, ""},
		{"close_range", sysCloseRange, ""},
		{"fstat", onFile(sysFstat), ""},
		{"dup", onFile(sysDup), ""},
		{"dup2", onFile(sysDup2), "in a Go program, not onto descriptors from 3 to 2^20-1"},
		{"dup3", sysDup3, "in a Go program, not onto descriptors from 3 to 2^20-1"},
		{"fcntl", onFile(sysFcntl), "no leases, seals or signals; a signal does not end the wait for a lock"},
		{"ioctl", onFile(sysIoctl), "no file is a terminal"},

		// Files and directories.
		{"openat", sysOpenat, "O_DIRECT checks offsets and lengths, but not addresses"},
		{"open", inWorkingDir(sysOpenat, 3), ""},
		{"creat", sysCreat, ""},
		{"mkdirat", sysMkdirat, ""},
		{"mkdir", inWorkingDir(sysMkdirat, 2), ""},
		{"mknodat", sysMknodat, "no devices"},
		{"mknod", inWorkingDir(sysMknodat, 3), "no devices"},
		{"unlinkat", sysUnlinkat, ""},
		{"unlink", inWorkingDir(sysUnlinkat, 1), ""},
		{"rmdir", inWorkingDir(sysUnlinkat, 1, unix.AT_REMOVEDIR), ""},
		{"renameat2", sysRenameat2, "no whiteouts"},
		{"renameat", firstArgs(4, sysRenameat2), ""},
		{"rename", sysRename, ""},
		{"linkat", sysLinkat, ""},
		{"link", sysLink, ""},
		{"symlinkat", sysSymlinkat, ""},
		{"symlink", sysSymlink, ""},
		{"readlinkat", sysReadlinkat, ""},
		{"readlink", inWorkingDir(sysReadlinkat, 3), ""},
		{"getdents64 getdents", on(syscall.ENOTDIR, sysGetdents), ""},
		{"chdir", inWorkingDir(sysChdirat, 1), "not into /proc, /sys or /dev"},
		{"fchdir", onFile(sysFchdir), ""},
		{"getcwd", sysGetcwd, ""},
		{"umask", sysUmask, ""},

		// Their attributes.
		{"newfstatat", sysFstatat, "reading does not change the time of access"},
		{"stat", inWorkingDir(sysFstatat, 2), ""},
		{"lstat", inWorkingDir(sysFstatat, 2, unix.AT_SYMLINK_NOFOLLOW), ""},
		{"statx", sysStatx, "only what stat reports"},
		{"statfs", inWorkingDir(sysStatfsat, 2), ""},
		{"fstatfs", onFile(sysFstatfs), ""},
		{"faccessat2", sysFaccessat2, ""},
		{"faccessat", firstArgs(3, sysFaccessat2), ""},
		{"access", inWorkingDir(sysFaccessat2, 2), ""},
		{"fchmodat2", sysFchmodat2, ""},
		{"fchmodat", firstArgs(3, sysFchmodat2), ""},
		{"fchmod", sysFchmod, ""},
		{"chmod", inWorkingDir(sysFchmodat2, 2), ""},
		{"fchownat", sysFchownat, ""},
		{"fchown", sysFchown, ""},
		{"chown", inWorkingDir(sysFchownat, 3), ""},
		{"lchown", inWorkingDir(sysFchownat, 3, unix.AT_SYMLINK_NOFOLLOW), ""},
		{"utimensat", sysUtimensat, ""},
		{"futimesat", sysFutimesat, ""},
		{"utimes", inWorkingDir(sysFutimesat, 2), ""},
		{"utime", inWorkingDir(sysUtimeat, 2), ""},
		{"getxattr setxattr removexattr", ifExists(0, syscall.ENOTSUP), "answers ENOTSUP"},
		{"lgetxattr lsetxattr lremovexattr", ifExists(unix.AT_SYMLINK_NOFOLLOW, syscall.ENOTSUP), "answers ENOTSUP"},
		{"fgetxattr fsetxattr fremovexattr", ifOpen(syscall.ENOTSUP), "answers ENOTSUP"},
		{"listxattr", ifExists(0, nil), "lists none"},
		{"llistxattr", ifExists(unix.AT_SYMLINK_NOFOLLOW, nil), "lists none"},
		{"flistxattr", ifOpen(nil), "lists none"},

		// Their contents.
		{"lseek", on(syscall.ESPIPE, sysLseek), ""},
		{"pread64", atOffset(sysPread), ""},
		{"pwrite64", atOffset(sysPwrite), ""},
		{"preadv", atOffset(sysPreadv2), ""},
		{"pwritev", atOffset(sysPwritev2), ""},
		{"preadv2", on(syscall.ESPIPE, sysPreadv2), "only on the disk; no RWF_NOWAIT"},
		{"pwritev2", on(syscall.ESPIPE, sysPwritev2), "only on the disk; no RWF_NOWAIT"},
		{"copy_file_range", on(syscall.EINVAL, sysCopyFileRange), ""},
		{"ftruncate", on(syscall.EINVAL, sysFtruncate), ""},
		{"truncate", inWorkingDir(sysTruncateat, 2), ""},
		{"fallocate", on(syscall.ESPIPE, sysFallocate), "no collapsing or inserting"},
		{"fsync", on(syscall.EINVAL, sysFsync), ""},
		{"fdatasync", on(syscall.EINVAL, sysFdatasync), ""},
		{"sync", sysSync, ""},
		{"syncfs", on(nil, sysSyncfs), "never fails"},
		{"sync_file_range", on(syscall.ESPIPE, sysSyncFileRange), "makes nothing durable"},
		{"fadvise64", on(syscall.ESPIPE, sysFadvise), "only POSIX_FADV_DONTNEED has an effect"},
		{"readahead", on(syscall.EINVAL, sysReadahead), "has no effect"},

		// Watching them.
		{"inotify_init", firstArgs(0, sysInotifyInit1), ""},
		{"inotify_init1", sysInotifyInit1, "no limit on instances"},
		{"inotify_add_watch", on(syscall.EINVAL, sysInotifyAddWatch), "no limit on watches; no events for a named pipe's data"},
		{"inotify_rm_watch", on(syscall.EINVAL, sysInotifyRmWatch), ""},

		// Memory maps and file locks.
		{"mmap", sysMmap, "MAP_FIXED only over the process's own maps; no huge pages"},
		{"munmap", sysMunmap, ""},
		{"mremap", sysMremap, "grows only by moving; no MREMAP_FIXED"},
		{"mprotect", sysMprotect, "only on the process's own maps"},
		{"msync", sysMsync, ""},
		{"madvise", sysMadvise, "only MADV_DONTNEED and MADV_REMOVE have an effect"},
		{"mincore", sysMincore, "every page is resident"},
		{"mlock mlock2 munlock mlockall munlockall", answer(nil), "has no effect"},
		{"flock", on(nil, sysFlock), "a signal does not end the wait"},

		// Sockets.
		{"socket", sysSocket, "TCP, UDP, Unix, and netlink's dumps of links, addresses and routes"},
		{"socketpair", sysSocketpair, ""},
		{"bind", onSocket(sysBind), "no port is held in TIME_WAIT"},
		{"listen", onSocket(sysListen), ""},
		{"connect", onSocket(sysConnect), ""},
		{"accept", firstArgs(3, onSocket(sysAccept4)), ""},
		{"accept4", onSocket(sysAccept4), ""},
		{"shutdown", onSocket(sysShutdown), ""},
		{"getsockname", onSocket(sysGetsockname), ""},
		{"getpeername", onSocket(sysGetpeername), ""},
		{"setsockopt", onSocket(sysSetsockopt), "the options in docs/network.md"},
		{"getsockopt", onSocket(sysGetsockopt), "the options in docs/network.md"},
		{"sendto", onSocket(sysSendto), "no urgent data"},
		{"recvfrom", onSocket(sysRecvfrom), "no urgent data"},
		{"sendmsg", onSocket(sysSendmsg), "of control messages, only SCM_RIGHTS has an effect"},
		{"recvmsg", onSocket(sysRecvmsg), "of control messages, only rights, credentials and packet information"},
		{"sendmmsg", onSocket(sysSendmmsg), ""},
		{"recvmmsg", onSocket(sysRecvmmsg), ""},

		// Pipes, and waiting for several descriptors.
		{"pipe", firstArgs(1, sysPipe2), ""},
		{"pipe2", sysPipe2, "no O_DIRECT"},
		{"sendfile", sysSendfile, "only from a file on the disk"},
		{"splice", sysSplice, ""},
		{"timerfd_create", sysTimerfdCreate, "a jump of the clock does not move the timer"},
		{"timerfd_settime", on(syscall.EINVAL, sysTimerfdSettime), ""},
		{"timerfd_gettime", on(syscall.EINVAL, sysTimerfdGettime), ""},
		{"eventfd", firstArgs(1, sysEventfd2), ""},
		{"eventfd2", sysEventfd2, ""},
		{"poll", sysPoll, ""},
		{"ppoll", sysPpoll, ""},
		{"select", sysSelect, "in a Go program, an fd_set is too short for any descriptor but 0 to 2"},
		{"pselect6", sysPselect6, "as select"},
		{"epoll_create", sysEpollCreate, ""},
		{"epoll_create1", sysEpollCreate1, ""},
		{"epoll_ctl", sysEpollCtl, "EPOLLET reports again after any call on the file"},
		{"epoll_wait", firstArgs(4, on(syscall.EINVAL, sysEpollPwait)), ""},
		{"epoll_pwait", on(syscall.EINVAL, sysEpollPwait), ""},

		// Time, identity, limits and signals.
		{"clock_gettime", sysClockGettime, "CPU time is zero"},
		{"clock_getres", sysClockGetres, ""},
		{"gettimeofday", sysGettimeofday, ""},
		{"time", sysTime, ""},
		{"times", sysTimes, "CPU time is zero"},
		{"nanosleep", sysNanosleep, ""},
		{"clock_nanosleep", sysClockNanosleep, "a jump of the clock does not move the end of a sleep"},
		{"clock_settime settimeofday", answer(syscall.EPERM), "always EPERM"},
		{"sched_yield", sysSchedYield, ""},
		{"getrandom", sysGetrandom, "follows the seed"},
		{"uname", sysUname, ""},
		{"sysinfo", sysSysinfo, "fixed figures"},
		{"getrusage", sysGetrusage, "fixed figures"},
		{"getrlimit", sysGetrlimit, ""},
		{"setrlimit", sysSetrlimit, "limits are kept, but not enforced"},
		{"prlimit64", sysPrlimit64, "limits are kept, but not enforced"},
		{"getpid", sysGetpid, ""},
		{"gettid", sysGetpid, "a Go program has one thread"},
		{"getppid", sysGetppid, ""},
		{"getpgrp", sysGetpgrp, ""},
		{"getpgid", onProcess(sysGetpgid), ""},
		{"getsid", onProcess(sysGetsid), ""},
		{"setpgid", onProcess(sysSetpgid), ""},
		{"setsid", sysSetsid, ""},
		{"setuid", setsID(0, userID), "sets all three IDs"},
		{"setreuid setresuid", setsID(1, userID), "sets all three IDs"},
		{"setgid", setsID(0, groupID), "sets all three IDs"},
		{"setregid setresgid", setsID(1, groupID), "sets all three IDs"},
		{"setgroups", sysSetgroups, ""},
		{"getuid geteuid", sysGetuid, ""},
		{"getgid getegid", sysGetgid, ""},
		{"getresuid", threeTimes(sysGetuid), ""},
		{"getresgid", threeTimes(sysGetgid), ""},
		{"getgroups", sysGetgroups, ""},
		{"getpriority", sysGetpriority, ""},
		{"setpriority", sysSetpriority, "no effect on scheduling"},
		{"sched_getaffinity", sysSchedGetaffinity, ""},
		{"sched_getscheduler", answer(nil), ""}, // which is SCHED_NORMAL
		{"sched_get_priority_min sched_get_priority_max", answer(nil), ""},
		{"sched_setscheduler sched_setaffinity", answer(nil), "no effect"},
		{"sched_getparam", sysSchedGetparam, ""},
		{"getcpu", sysGetcpu, "always the first"},
		{"prctl", sysPrctl, "the name, the dumpable flag, and options that have no effect here"},
		{"rt_sigaction", sysSigaction, "only to set the default action, or to ignore"},
		{"kill", sysKill, "the first process's parent and init ignore signals"},
		{"tgkill", sysTgkill, ""},
		{"tkill", sysTkill, "only within the process"},
		{"wait4", sysWait4, ""},
		{"waitid", sysWaitid, ""},
		{"exit_group", sysExitGroup, ""},
	}
}

// optionalCalls are those that programs do without on a kernel that is older, or was built
// without them. They are answered with ENOSYS, and a failure's text lists those that were made.
const optionalCalls = `io_uring_setup io_uring_enter io_uring_register io_setup openat2 epoll_pwait2 clone3 rseq
	pidfd_open pidfd_send_signal pidfd_getfd membarrier memfd_create memfd_secret userfaultfd bpf perf_event_open seccomp
	landlock_create_ruleset fanotify_init cachestat futex_waitv get_mempolicy set_mempolicy mbind move_pages migrate_pages
	pkey_alloc name_to_handle_at keyctl add_key request_key capget ioprio_get ioprio_set sched_getattr sched_setattr
	timer_create process_madvise mseal statmount listmount map_shadow_stack kcmp semget msgget mq_open tee vmsplice
	process_vm_readv process_vm_writev get_robust_list futex_wait futex_wake futex_requeue setxattrat getxattrat listxattrat
	removexattrat file_getattr adjtimex sched_rr_get_interval`

// handlers is the table by number, and tracedHandlers the same for an executable.
var handlers, tracedHandlers [len(names)]handler

func init() {
	enter := func(into *[len(names)]handler, rows ...row) {
		for _, r := range rows {
			for _, number := range numbersOf(r.names) {
				into[number] = r.serve
			}
		}
	}
	enter(&handlers, row{names: optionalCalls, serve: lacking})
	enter(&handlers, table()...)
	tracedHandlers = handlers
	enter(&tracedHandlers, tracedTable()...)
}

// numbersOf returns the numbers of the calls in a list, as far as this architecture has them.
func numbersOf(list string) (numbers []int) {
	for name := range strings.FieldsSeq(list) {
		if number := slices.Index(names[:], name); number >= 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
