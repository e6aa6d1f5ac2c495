//go:build linux && (amd64 || arm64)

package linux

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// A mount is a file system, as /proc, stat and statfs must all describe it.
type mount struct {
	source, dir, kind string
	magic             int64
	device            uint64
}

// mounts lists outer mounts before the inner ones. The disk claims to be ext4, since
// programs choose their calls by the type of the file system.
var mounts = []mount{
	{"/dev/sda1", "/", "ext4", unix.EXT4_SUPER_MAGIC, diskDevice},
	{"proc", "/proc", "proc", unix.PROC_SUPER_MAGIC, 2},
	{"sysfs", "/sys", "sysfs", unix.SYSFS_MAGIC, 3},
	{"cgroup2", "/sys/fs/cgroup", "cgroup2", unix.CGROUP2_SUPER_MAGIC, 4},
	{"devtmpfs", "/dev", "devtmpfs", unix.TMPFS_MAGIC, 5},
}

// mountAt takes a clean, absolute path.
func mountAt(name string) mount {
	for _, m := range slices.Backward(mounts) {
		if strings.HasPrefix(name+"/", m.dir+"/") {
			return m
		}
	}
	return mounts[0]
}

func mountsFile(*Process) string {
	var b strings.Builder
	for _, m := range mounts {
		fmt.Fprintf(&b, "%s %s %s rw 0 0\n", m.source, m.dir, m.kind)
	}
	return b.String()
}

// mountInfoFile uses each mount's minor number as its ID.
func mountInfoFile(*Process) string {
	var b strings.Builder
	for _, m := range mounts {
		parent := mountAt(m.dir[:strings.LastIndex(m.dir, "/")])
		fmt.Fprintf(&b, "%d %d %d:%[1]d / %[4]s rw - %s %s rw\n",
			unix.Minor(m.device), unix.Minor(parent.device), unix.Major(m.device), m.dir, m.kind, m.source)
	}
	return b.String()
}

func sysStatfsat(c *call) (int, error) {
	st, err := c.statAt(0)
	if err == nil {
		*required[syscall.Statfs_t](c, 2) = c.mountOf(st)
	}
	return 0, err
}

func sysFstatfs(c *call, f file) (int, error) {
	*required[syscall.Statfs_t](c, 1) = c.mountOf(f.stat())
	return 0, nil
}

// mountOf describes the file system that a file lies on.
func (p *Process) mountOf(st syscall.Stat_t) syscall.Statfs_t {
	out := syscall.Statfs_t{Bsize: pageSize, Frsize: pageSize, Namelen: simdisk.MaxName, Flags: unix.ST_NOATIME}
	switch i := slices.IndexFunc(mounts, func(m mount) bool { return m.device == st.Dev }); {
	case i >= 0:
		out.Type = mounts[i].magic
	case st.Mode&syscall.S_IFMT == syscall.S_IFIFO:
		out.Type = unix.PIPEFS_MAGIC
	case st.Mode&syscall.S_IFMT == syscall.S_IFSOCK:
		out.Type = unix.SOCKFS_MAGIC
	default:
		out.Type = unix.ANON_INODE_FS_MAGIC
	}
	if st.Dev == diskDevice {
		bytes, files := p.disk.Free()
		out.Blocks, out.Bfree = simdisk.Capacity/pageSize, uint64(bytes/pageSize)
		out.Bavail, out.Files, out.Ffree = out.Bfree, simdisk.MaxInodes, uint64(files)
	}
	return out
}
