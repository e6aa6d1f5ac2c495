package simdisk

import (
	"io/fs"
	"maps"
	"slices"
	"time"
)

const umask = 0o022

// inode is a file or a directory. It has at most one name.
type inode struct {
	id      int64
	mode    fs.FileMode
	modTime time.Time
	place   slot // where it is or, if removed, last was
	removed bool

	entries map[string]*inode

	data        contents
	phantoms    phantoms
	failedSyncs int
	lock        *fileLock
}

// slot is a name in a directory. The zero value is nowhere.
type slot struct {
	dir  *inode
	name string
}

func (d *Device) newInode(mode fs.FileMode) *inode {
	d.inodes++
	n := &inode{id: d.inodes, mode: mode &^ umask, modTime: d.clock.Now()}
	if n.isDir() {
		n.entries = map[string]*inode{}
	}
	return n
}

func (n *inode) isDir() bool { return n.mode.IsDir() }

func (n *inode) names() []string { return slices.Sorted(maps.Keys(n.entries)) }

func (n *inode) within(dir *inode) bool {
	for ; n != nil; n = n.place.dir {
		if n == dir {
			return true
		}
	}
	return false
}

// walk visits n and all below it, in the order of their names.
func (n *inode) walk(visit func(*inode)) {
	visit(n)
	for _, name := range n.names() {
		n.entries[name].walk(visit)
	}
}

// String is the path from the root, for events.
func (n *inode) String() string { return n.place.String() }

func (s slot) String() string {
	switch {
	case s.dir == nil:
		return "/"
	case s.dir.place.dir == nil:
		return s.name
	}
	return s.dir.String() + "/" + s.name
}

// fileInfo is what Stat saw.
type fileInfo struct {
	name    string
	size    int64
	mode    fs.FileMode
	modTime time.Time
}

func (n *inode) info(name string) fs.FileInfo {
	return &fileInfo{name, n.data.size, n.mode, n.modTime}
}

func (i *fileInfo) Name() string       { return i.name }
func (i *fileInfo) Size() int64        { return i.size }
func (i *fileInfo) Mode() fs.FileMode  { return i.mode }
func (i *fileInfo) ModTime() time.Time { return i.modTime }
func (i *fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i *fileInfo) Sys() any           { return nil }
