package simdisk

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"syscall"
	"time"
)

// Exists reports whether a path, taken from the root, names a file. It takes no
// time, and leaves no trace on the run.
func (d *Device) Exists(name string) bool {
	_, err := d.findAsRoot(name, follow)
	return err == nil
}

// View returns the disk's files as reads see them at each moment. Using it takes no
// time, meets no fault and leaves no trace on the run. It is good until the run ends.
func (d *Device) View() fs.FS { return view{d} }

type view struct{ device *Device }

var errRunEnded = errors.New("the run has ended, and its disks are gone")

var _ fs.ReadLinkFS = view{}

func (v view) find(op, name string, last lastLink) (*inode, error) {
	d := v.device
	if !fs.ValidPath(name) {
		return nil, pathError(op, name, fs.ErrInvalid)
	}
	d.format()
	if d.memory.released {
		return nil, pathError(op, name, errRunEnded)
	}
	t, err := d.findAsRoot(name, last)
	return t.node, pathError(op, name, err)
}

func (v view) Open(name string) (fs.File, error) {
	n, err := v.find("open", name, follow)
	if err != nil {
		return nil, err
	}
	f := &viewFile{info: fileInfo{path.Base(name), n.stat()}, entries: n.dirEntries()}
	f.SectionReader = io.NewSectionReader(viewReader{v.device, n}, 0, n.data.size)
	return f, nil
}

func (v view) Lstat(name string) (fs.FileInfo, error) {
	n, err := v.find("lstat", name, neverFollow)
	if err != nil {
		return nil, err
	}
	return &fileInfo{path.Base(name), n.stat()}, nil
}

func (v view) ReadLink(name string) (string, error) {
	n, err := v.find("readlink", name, neverFollow)
	if err != nil {
		return "", err
	}
	if !n.isSymlink() {
		return "", pathError("readlink", name, syscall.EINVAL)
	}
	return n.target, nil
}

type viewReader struct {
	device *Device
	node   *inode
}

func (r viewReader) ReadAt(b []byte, off int64) (int, error) {
	if r.device.memory.released {
		return 0, errRunEnded
	}
	n := int(max(min(int64(len(b)), r.node.data.size-off), 0))
	r.device.peek(r.node, b[:n], off)
	if n < len(b) {
		return n, io.EOF
	}
	return n, nil
}

type viewFile struct {
	*io.SectionReader
	info    fileInfo
	entries []fs.DirEntry // that are still to be read
}

func (f *viewFile) Stat() (fs.FileInfo, error) { return &f.info, nil }

func (f *viewFile) Close() error { return nil }

func (f *viewFile) Read(b []byte) (int, error) {
	if f.info.IsDir() {
		return 0, pathError("read", f.info.name, syscall.EISDIR)
	}
	return f.SectionReader.Read(b)
}

func (f *viewFile) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case !f.info.IsDir():
		return nil, pathError("readdir", f.info.name, syscall.ENOTDIR)
	case n > 0 && len(f.entries) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.entries):
		n = len(f.entries)
	}
	entries := f.entries[:n:n]
	f.entries = f.entries[n:]
	return entries, nil
}

func (n *inode) dirEntries() []fs.DirEntry {
	entries := make([]fs.DirEntry, 0, len(n.entries))
	for _, name := range n.names() {
		if entry := n.entries[name]; entry.installed == nil {
			entries = append(entries, fs.FileInfoToDirEntry(&fileInfo{name, entry.stat()}))
		}
	}
	return entries
}

type fileInfo struct {
	name string
	stat Stat
}

func (i *fileInfo) Name() string       { return i.name }
func (i *fileInfo) Size() int64        { return i.stat.Size }
func (i *fileInfo) Mode() fs.FileMode  { return i.stat.Mode }
func (i *fileInfo) ModTime() time.Time { return i.stat.Modified }
func (i *fileInfo) IsDir() bool        { return i.stat.Mode.IsDir() }
func (i *fileInfo) Sys() any           { return nil }
