//go:build linux && (amd64 || arm64)

package linux

import "slices"

// A handler serves one system call. Its error is, or wraps, a syscall.Errno.
type handler func(*call) (int, error)

// A row says how a system call is served.
type row struct {
	name  string
	serve handler
	// limits says how the call falls short of Linux's, if it does.
	limits string
}

// table lists every call that is served. A name that an architecture lacks, as
// arm64 lacks open, does not apply to it.
func table() []row {
	return []row{
		// Any descriptor.
		{"read", sysRead, ""},
		{"write", sysWrite, ""},
		{"readv", sysReadv, ""},
		{"writev", sysWritev, ""},
		{"close", sysClose, ""},
		{"fstat", sysFstat, ""},
		{"dup", sysDup, ""},
		{"dup2", sysDup2, "not onto descriptors from 3 to 2^20-1"},
		{"dup3", sysDup3, "not onto descriptors from 3 to 2^20-1"},
		{"fcntl", sysFcntl, "no leases, seals or signals"},
		{"ioctl", sysIoctl, "no file is a terminal"},

		// Files and directories.

		// Memory maps and file locks.

		// Sockets.

		// Pipes, and waiting for several descriptors.

		// Time, identity, limits and signals.
	}
}

// handlers is the table by number.
var handlers [len(names)]handler

func init() {
	for _, r := range table() {
		if number := slices.Index(names[:], r.name); number >= 0 {
			handlers[number] = r.serve
		}
	}
}
