//go:build linux && (amd64 || arm64)

package linux

import (
	"io/fs"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simdisk"
)

// The calls in this file find, make and remove names.

// path decodes a directory's descriptor at argument i and a name after it, under
// AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH as flags has them.
func (c *call) path(i, flags int) (simdisk.Path, error) {
	fd, path := c.int(i), simdisk.Path{
		Name: c.string(i + 1), NoFollow: flags&unix.AT_SYMLINK_NOFOLLOW != 0, MayBeEmpty: flags&unix.AT_EMPTY_PATH != 0,
	}
	if rest, ok := strings.CutPrefix(path.Name, "/proc/self/fd/"); ok {
		// This is how programs name a file that they have only a descriptor of.
		number, rest, _ := strings.Cut(rest, "/")
		n, err := strconv.Atoi(number)
		if _, onDisk := c.descriptors.fileAt(n).(*diskFile); err == nil && onDisk && (rest != "" || !path.NoFollow) {
			fd, path.Name, path.MayBeEmpty = n, rest, true
		}
	}
	if fd == unix.AT_FDCWD || strings.HasPrefix(path.Name, "/") || path.Name == "" && !path.MayBeEmpty {
		return path, nil
	}
	f, err := c.lookUp(fd)
	if err != nil {
		return path, err
	}
	switch dir := f.(type) {
	case *diskFile:
		path.Dir = dir.file
	case *builtinFile:
		path.Name = dir.builtin.path + "/" + path.Name
	default:
		return path, syscall.ENOTDIR
	}
	return path, nil
}

// onPath calls do with the path at argument i, unless that is in /proc, /sys or /dev.
func (c *call) onPath(i, flags int, do func(simdisk.Path) error) (int, error) {
	path, err := c.path(i, flags)
	if err != nil {
		return 0, err
	}
	if b, found := c.builtinAt(path); found && ownedByKernel(b.path) {
		return 0, syscall.EPERM
	}
	return 0, do(path)
}

// onNewPath calls create with the path at argument i, unless a builtin is there.
func (c *call) onNewPath(i int, create func(simdisk.Path) error) (int, error) {
	path, err := c.path(i, unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return 0, err
	}
	if _, found := c.builtinAt(path); found {
		return 0, syscall.EEXIST
	}
	return 0, create(path)
}

const (
	// creationFlags matter only to open itself, and are not kept with the file.
	creationFlags = syscall.O_CREAT | syscall.O_EXCL | syscall.O_NOCTTY | syscall.O_TRUNC | syscall.O_CLOEXEC
	// pathFlags are the only ones that open heeds under O_PATH.
	pathFlags = unix.O_PATH | syscall.O_DIRECTORY | syscall.O_NOFOLLOW | syscall.O_CLOEXEC
)

func sysOpenat(c *call) (int, error) {
	flags, pathFlag := c.int(2), 0
	if flags&unix.O_PATH != 0 {
		flags &= pathFlags
	}
	if flags&syscall.O_NOFOLLOW != 0 {
		pathFlag = unix.AT_SYMLINK_NOFOLLOW
	}
	path, err := c.path(0, pathFlag)
	if err != nil {
		return 0, err
	}
	var f file
	if b, found := c.builtinAt(path); found {
		f, err = c.openBuiltin(b, path, flags)
	} else {
		f, err = c.openOnDisk(path, flags, decodePermissions(c.int(3)))
	}
	if err != nil {
		return 0, err
	}
	return c.install(f, flags&syscall.O_CLOEXEC != 0)
}

func (c *call) openOnDisk(path simdisk.Path, flags int, permissions fs.FileMode) (file, error) {
	opened, err := c.files().Open(path, flags, permissions)
	if err != nil {
		return nil, err
	}
	d := description{flags: flags &^ creationFlags}
	switch mode := opened.Peek().Mode; {
	case flags&syscall.O_DIRECT != 0 && !mode.IsRegular():
		opened.Close()
		return nil, syscall.EINVAL
	case mode&fs.ModeNamedPipe != 0 && flags&unix.O_PATH == 0:
		return c.openNamedPipe(d, opened)
	}
	return &diskFile{description: d, file: opened}, nil
}

func sysCreat(c *call) (int, error) {
	return c.as(sysOpenat, workingDir, c.args[0], syscall.O_WRONLY|syscall.O_CREAT|syscall.O_TRUNC, c.args[1])
}

func sysMkdirat(c *call) (int, error) {
	return c.onNewPath(0, func(path simdisk.Path) error { return c.files().Mkdir(path, decodePermissions(c.int(2))) })
}

func sysMknodat(c *call) (int, error) {
	mode := decodePermissions(c.int(2))
	switch c.int(2) & syscall.S_IFMT {
	case 0, syscall.S_IFREG:
	case syscall.S_IFIFO:
		mode |= fs.ModeNamedPipe
	case syscall.S_IFSOCK:
		mode |= fs.ModeSocket
	case syscall.S_IFCHR, syscall.S_IFBLK, syscall.S_IFDIR:
		return 0, syscall.EPERM
	default:
		return 0, syscall.EINVAL
	}
	return c.onNewPath(0, func(path simdisk.Path) error {
		_, err := c.files().Mknod(path, mode)
		return err
	})
}

func sysUnlinkat(c *call) (int, error) {
	switch c.int(2) {
	case 0:
		return c.onPath(0, unix.AT_SYMLINK_NOFOLLOW, c.files().Unlink)
	case unix.AT_REMOVEDIR:
		return c.onPath(0, unix.AT_SYMLINK_NOFOLLOW, c.files().Rmdir)
	}
	return 0, syscall.EINVAL
}

// onPaths calls do with the paths at arguments 0 and 2. The flags apply to the first.
func (c *call) onPaths(flags int, do func(old, path simdisk.Path) error) (int, error) {
	old, err := c.path(0, flags)
	if err != nil {
		return 0, err
	}
	return c.onPath(2, unix.AT_SYMLINK_NOFOLLOW, func(path simdisk.Path) error { return do(old, path) })
}

func sysRenameat2(c *call) (int, error) {
	var mode simdisk.RenameMode
	switch c.int(4) {
	case 0:
	case unix.RENAME_NOREPLACE:
		mode = simdisk.NoReplace
	case unix.RENAME_EXCHANGE:
		mode = simdisk.Exchange
	default:
		return 0, syscall.EINVAL
	}
	return c.onPaths(unix.AT_SYMLINK_NOFOLLOW, func(old, path simdisk.Path) error { return c.files().Rename(old, path, mode) })
}

func sysRename(c *call) (int, error) {
	return c.as(sysRenameat2, workingDir, c.args[0], workingDir, c.args[1])
}

func sysLinkat(c *call) (int, error) {
	flags := c.int(4)
	if flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return 0, syscall.EINVAL
	}
	if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		flags |= unix.AT_SYMLINK_NOFOLLOW
	}
	return c.onPaths(flags, c.files().Link)
}

func sysLink(c *call) (int, error) {
	return c.as(sysLinkat, workingDir, c.args[0], workingDir, c.args[1])
}

func sysSymlinkat(c *call) (int, error) {
	return c.onNewPath(1, func(path simdisk.Path) error { return c.files().Symlink(c.string(0), path) })
}

func sysSymlink(c *call) (int, error) { return c.as(sysSymlinkat, c.args[0], workingDir, c.args[1]) }

func sysReadlinkat(c *call) (int, error) {
	if c.int(3) <= 0 {
		return 0, syscall.EINVAL
	}
	path, err := c.path(0, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
	if err != nil {
		return 0, err
	}
	if b, found := c.builtinAt(path); found && b.is(syscall.S_IFLNK) {
		return copy(c.output(2), b.text), nil
	} else if found {
		return 0, syscall.EINVAL
	}
	target, err := c.files().Readlink(path)
	return copy(c.output(2), target), err
}

func sysChdirat(c *call) (int, error) { return c.onPath(0, 0, c.files().Chdir) }

func sysFchdir(c *call, f file) (int, error) {
	if dir, ok := f.(*diskFile); ok {
		return 0, c.files().Chdir(dir.self())
	}
	return 0, syscall.ENOTDIR
}

// self is the path of the file itself.
func (f *diskFile) self() simdisk.Path { return simdisk.Path{Dir: f.file, MayBeEmpty: true} }

func sysGetcwd(c *call) (int, error) {
	dir, err := c.files().Getwd()
	if err != nil {
		return 0, err
	}
	if len(dir) >= int(c.args[1]) {
		return 0, syscall.ERANGE
	}
	return copy(c.output(0), dir+"\x00"), nil
}

func sysUmask(c *call) (int, error) {
	files := c.files()
	old := files.Umask
	files.Umask = fs.FileMode(c.int(0)).Perm()
	return int(old), nil
}
