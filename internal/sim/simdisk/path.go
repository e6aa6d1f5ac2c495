package simdisk

import (
	"path/filepath"
	"strings"
	"syscall"
)

// Linux's limits.
const (
	maxName = 255
	maxPath = 4095
)

// target is where a path leads.
type target struct {
	slot
	node    *inode // nil if there is nothing there
	wantDir bool   // the path ends in a slash
}

// special says that the path ends in no name of its own, but in the root or dots.
func (t target) special() bool { return t.name == "" || t.name == "." || t.name == ".." }

// resolve follows a path, of which only the last element may be missing. It
// goes element by element, since cleaning would make "missing/.." valid.
func (d *Device) resolve(path string) (target, error) {
	switch {
	case path == "":
		return target{}, syscall.ENOENT
	case strings.Contains(path, "\x00"):
		return target{}, syscall.EINVAL
	case len(path) > maxPath:
		return target{}, syscall.ENAMETOOLONG
	}
	path = filepath.ToSlash(path)
	t := target{node: d.root, wantDir: strings.HasSuffix(path, "/")}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case name == "":
			continue
		case t.node == nil:
			return target{}, syscall.ENOENT
		case !t.node.isDir():
			return target{}, syscall.ENOTDIR
		case len(name) > maxName:
			return target{}, syscall.ENAMETOOLONG
		}
		t.slot = slot{t.node, name}
		if !t.special() {
			t.node = t.dir.entries[name]
		} else if name == ".." && t.dir != d.root {
			t.node = t.dir.place.dir
		}
	}
	return t, nil
}

// missing says why the target does not name something that exists.
func (t target) missing() error {
	switch {
	case t.node == nil:
		return syscall.ENOENT
	case t.wantDir && !t.node.isDir():
		return syscall.ENOTDIR
	}
	return nil
}

// find is resolve for something that must exist.
func (d *Device) find(path string) (target, error) {
	t, err := d.resolve(path)
	if err != nil {
		return t, err
	}
	return t, t.missing()
}
