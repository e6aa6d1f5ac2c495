//go:build linux && (amd64 || arm64)

package linux

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// The calls in this file read a file's attributes.

const (
	// diskDevice is the number of /dev/sda1.
	diskMajor, diskMinor = 8, 1
	diskDevice           = diskMajor<<8 | diskMinor
)

var specialBits = [...]struct {
	mode fs.FileMode
	bit  uint32
}{{fs.ModeSetuid, syscall.S_ISUID}, {fs.ModeSetgid, syscall.S_ISGID}, {fs.ModeSticky, syscall.S_ISVTX}}

func decodePermissions(bits int) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	for _, s := range specialBits {
		if uint32(bits)&s.bit != 0 {
			mode |= s.mode
		}
	}
	return mode
}

func encodeMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for _, s := range specialBits {
		if mode&s.mode != 0 {
			bits |= s.bit
		}
	}
	switch mode.Type() {
	case fs.ModeDir:
		return bits | syscall.S_IFDIR
	case fs.ModeSymlink:
		return bits | syscall.S_IFLNK
	case fs.ModeNamedPipe:
		return bits | syscall.S_IFIFO
	case fs.ModeSocket:
		return bits | syscall.S_IFSOCK
	}
	return bits | syscall.S_IFREG
}

// setCount sets a field whose width depends on the architecture.
func setCount[T uint32 | uint64](field *T, n int) { *field = T(n) }

func encodeStat(s simdisk.Stat) syscall.Stat_t {
	timespec := func(t time.Time) syscall.Timespec {
		return syscall.Timespec{Sec: t.Unix(), Nsec: int64(t.Nanosecond())}
	}
	st := syscall.Stat_t{
		Dev: diskDevice, Ino: uint64(s.Inode), Mode: encodeMode(s.Mode), Uid: s.UID, Gid: s.GID,
		Size: s.Size, Blksize: simdisk.PageSize, Blocks: s.Space / 512,
		Atim: timespec(s.Accessed), Mtim: timespec(s.Modified), Ctim: timespec(s.Changed),
	}
	setCount(&st.Nlink, s.Links)
	return st
}

// statOfKind describes a file that is on no disk.
func statOfKind(mode uint32) syscall.Stat_t {
	return syscall.Stat_t{Mode: mode, Nlink: 1, Blksize: pageSize}
}

// statAt describes the file at arguments 0 and 1. Every call that only asks about
// a name comes through here.
func (c *call) statAt(flags int) (st syscall.Stat_t, err error) {
	if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH|unix.AT_NO_AUTOMOUNT|unix.AT_STATX_FORCE_SYNC|unix.AT_STATX_DONT_SYNC) != 0 {
		return st, syscall.EINVAL
	}
	if flags&unix.AT_EMPTY_PATH != 0 && c.int(0) != unix.AT_FDCWD && (c.args[1] == 0 || c.string(1) == "") {
		f, err := c.file(0)
		if err != nil {
			return st, err
		}
		return f.stat(), nil
	}
	path, err := c.path(0, flags)
	if err != nil {
		return st, err
	}
	if b, found := c.builtinAt(path); found && b.file != nil && !path.NoFollow {
		return b.file.stat(), nil
	} else if found {
		return b.stat(), nil
	}
	s, err := c.files().Stat(path)
	return encodeStat(s), err
}

func sysFstatat(c *call) (int, error) {
	st, err := c.statAt(c.int(3))
	if err == nil {
		*required[syscall.Stat_t](c, 2) = st
	}
	return 0, err
}

func sysStatx(c *call) (int, error) {
	st, err := c.statAt(c.int(2))
	if err != nil {
		return 0, err
	}
	stamp := func(t syscall.Timespec) unix.StatxTimestamp {
		return unix.StatxTimestamp{Sec: t.Sec, Nsec: uint32(t.Nsec)}
	}
	*required[unix.Statx_t](c, 4) = unix.Statx_t{
		Mask: unix.STATX_BASIC_STATS, Blksize: uint32(st.Blksize), Nlink: uint32(st.Nlink), Uid: st.Uid, Gid: st.Gid,
		Mode: uint16(st.Mode), Ino: st.Ino, Size: uint64(st.Size), Blocks: uint64(st.Blocks),
		Atime: stamp(st.Atim), Ctime: stamp(st.Ctim), Mtime: stamp(st.Mtim),
		Dev_major: unix.Major(st.Dev), Dev_minor: unix.Minor(st.Dev),
	}
	return 0, nil
}

func sysFaccessat2(c *call) (int, error) {
	mode, flags := c.int(2), c.int(3)
	if mode&^(unix.R_OK|unix.W_OK|unix.X_OK) != 0 {
		return 0, syscall.EINVAL
	}
	st, err := c.statAt(flags &^ unix.AT_EACCESS)
	if err != nil {
		return 0, err
	}
	permissions := decodePermissions(int(st.Mode))
	if st.Mode&syscall.S_IFMT == syscall.S_IFDIR {
		permissions |= fs.ModeDir
	}
	if !c.config.User.May(simdisk.Access(mode), permissions, st.Uid, st.Gid) {
		return 0, syscall.EACCES
	}
	return 0, nil
}
