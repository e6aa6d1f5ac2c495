//go:build linux && (amd64 || arm64)

package linux

import (
	"io"
	"path"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/antithesis"
	"github.com/dst/dst/internal/sim/simdisk"
)

// openBuiltin is open(2) for b, which is at the given path.
func (c *call) openBuiltin(b builtin, at simdisk.Path, flags int) (file, error) {
	d := description{flags: flags &^ creationFlags}
	onDisk, _ := b.file.(*diskFile)
	switch writing := d.allows(writable) || flags&syscall.O_TRUNC != 0; {
	case flags&syscall.O_CREAT != 0 && flags&syscall.O_EXCL != 0:
		return nil, syscall.EEXIST
	case b.is(syscall.S_IFLNK) && at.NoFollow && flags&unix.O_PATH == 0:
		return nil, syscall.ELOOP
	case onDisk != nil && !at.NoFollow:
		return c.openOnDisk(onDisk.self(), flags, 0)
	case flags&syscall.O_DIRECTORY != 0 && !b.is(syscall.S_IFDIR):
		return nil, syscall.ENOTDIR
	case b.file != nil && !at.NoFollow:
		return b.file, nil
	case b.path == antithesis.Path:
		return &assertionFile{device{d, b.path}, antithesis.Output{Boot: c.boot}}, nil
	case b.is(syscall.S_IFCHR):
		return &device{d, b.path}, nil
	case !writing:
		return &builtinFile{description: d, builtin: b}, nil
	case b.is(syscall.S_IFDIR):
		return nil, syscall.EISDIR
	case ownedByKernel(b.path):
		return nil, syscall.EACCES
	}
	return c.copyToDisk(b, at, flags)
}

// copyToDisk opens a builtin such as /etc/hosts for writing, by first making a real file of it.
func (c *call) copyToDisk(b builtin, at simdisk.Path, flags int) (file, error) {
	copied, err := c.files().Open(at, syscall.O_WRONLY|syscall.O_CREAT, 0o644)
	if err != nil {
		return nil, err
	}
	_, err = copied.Write([]byte(b.text), 0, 0)
	copied.Close()
	if err != nil {
		return nil, err
	}
	return c.openOnDisk(at, flags, 0)
}

// builtinFile is an open builtin that is a regular file or a directory. Its contents
// are made anew whenever it is read from its start.
type builtinFile struct {
	description
	builtin builtin
	entries []string // of a directory
	offset  int64
}

func (f *builtinFile) kind() string { return f.builtin.path }

func (f *builtinFile) stat() syscall.Stat_t { return f.builtin.stat() }

func (f *builtinFile) read(c *call, b []byte) (int, error) {
	n, err := f.readAt(c, b, f.offset)
	f.offset += int64(n)
	return n, err
}

func (f *builtinFile) readAt(c *call, b []byte, offset int64) (int, error) {
	switch contents := builtinTexts[f.builtin.path]; {
	case f.builtin.is(syscall.S_IFDIR):
		return 0, syscall.EISDIR
	case offset == 0 && contents != nil:
		f.builtin.text = contents(c.Process)
	}
	text := f.builtin.text
	return copy(b, text[min(offset, int64(len(text))):]), nil
}

func (f *builtinFile) seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += int64(len(f.builtin.text))
	default:
		offset = -1
	}
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	f.offset = offset
	return offset, nil
}

func (f *builtinFile) readDir(c *call, list *entryList) error {
	if !f.builtin.is(syscall.S_IFDIR) {
		return syscall.ENOTDIR
	}
	if f.offset == 0 {
		f.entries = c.listBuiltins(f.builtin.path)
	}
	for ; f.offset < int64(len(f.entries)); f.offset++ {
		name := f.entries[f.offset]
		entry, found := c.builtinAt(simdisk.Path{Name: path.Join(f.builtin.path, name), NoFollow: true})
		if !found {
			continue // Its descriptor has been closed.
		}
		if !list.put(entry.inode(), f.offset+1, entry.mode, name) {
			break
		}
	}
	return nil
}
