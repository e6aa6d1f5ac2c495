package simdisk

import (
	"cmp"
	"strings"
	"syscall"
)

// Linux's limits.
const (
	MaxName     = 255
	maxPath     = 4095
	maxSymlinks = 40
)

// Path is a file as the *at system calls name it.
type Path struct {
	// Dir is where a relative name starts. Nil is the working directory.
	Dir  *File
	Name string
	// NoFollow means a symbolic link itself, if the name ends in one.
	NoFollow bool
	// MayBeEmpty lets an empty name mean Dir itself, whatever its type.
	MayBeEmpty bool
}

// target is where a path leads.
type target struct {
	slot
	node    *inode // nil if there is nothing there
	wantDir bool   // the path ends in a slash
}

// special says that the path ends in no name of its own, but in the root or dots.
func (t target) special() bool { return t.name == "" || t.name == "." || t.name == ".." }

// lastLink says what becomes of a symbolic link at the end of a path.
type lastLink int

const (
	follow            lastLink = iota
	followIfSlash              // as lstat does
	neverFollow                // as the calls that change names do
	followUnlessSlash          // as open does with O_CREAT
)

func (p Path) lastLink() lastLink {
	if p.NoFollow {
		return followIfSlash
	}
	return follow
}

func checkPath(name string) error {
	switch {
	case name == "":
		return syscall.ENOENT
	case strings.Contains(name, "\x00"):
		return syscall.EINVAL
	case len(name) > maxPath:
		return syscall.ENAMETOOLONG
	}
	return nil
}

// resolve follows a path, of which only the last element may be missing.
func (p *Client) resolve(path Path, last lastLink) (target, error) {
	if path.Name == "" && path.MayBeEmpty {
		return target{node: p.start(path)}, nil
	}
	w := walk{Device: p.Device, user: &p.User}
	return w.begin(p.start(path), path.Name, last)
}

func (p *Client) start(path Path) *inode {
	switch {
	case path.Dir != nil:
		return path.Dir.node
	case p.cwd != nil:
		return p.cwd.node
	}
	return p.root
}

// Missing reports whether a path leads to a name that the disk lacks. If so, it
// returns that name from the root, with the links on the way resolved, for the
// caller to look for in /proc or /dev. It takes no time.
func (p *Client) Missing(path Path) (absolute string, missing bool) {
	p.format()
	w := walk{Device: p.Device, user: &p.User}
	t, _ := w.begin(p.start(path), path.Name, path.lastLink())
	if t.dir == nil || t.node != nil {
		return "", false
	}
	return "/" + t.String() + "/" + w.beyond, true
}

// resolveAsRoot is for the simulator's own use. It starts at the root, with root's rights.
func (d *Device) resolveAsRoot(name string, last lastLink) (target, error) {
	w := walk{Device: d, user: &User{}}
	return w.begin(d.root, name, last)
}

// findAsRoot is resolveAsRoot for a file that must exist. It leaves an unused disk unformatted.
func (d *Device) findAsRoot(name string, last lastLink) (target, error) {
	if d.volume == nil {
		return target{}, syscall.ENOENT
	}
	t, err := d.resolveAsRoot(name, last)
	return t, cmp.Or(err, t.missing())
}

func (w *walk) begin(start *inode, name string, last lastLink) (target, error) {
	if err := checkPath(name); err != nil {
		return target{}, err
	}
	return w.from(start, name, last)
}

type walk struct {
	*Device
	user     *User
	symlinks int
	// beyond is what is left of the path if a directory on the way is missing.
	beyond string
}

// from goes element by element, since cleaning would make "missing/.." valid.
func (w *walk) from(start *inode, path string, last lastLink) (target, error) {
	t, slash := target{node: start}, strings.HasSuffix(path, "/")
	if path[0] == '/' {
		t.node = w.root
	}
	for rest := strings.TrimLeft(path, "/"); rest != ""; {
		if t.node == nil {
			w.beyond = rest
			return t, syscall.ENOENT
		}
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		rest = strings.TrimLeft(rest, "/")
		switch {
		case !t.node.isDir():
			return target{}, syscall.ENOTDIR
		case w.user.check(Search, t.node) != nil:
			return target{}, syscall.EACCES
		case len(name) > MaxName:
			return target{}, syscall.ENAMETOOLONG
		}
		t = target{slot: slot{t.node, name}, node: t.node}
		if !t.special() {
			w.copyUp(t.dir, name)
			t.node = t.dir.entries[name]
		} else if name == ".." && t.dir != w.root {
			t.node = t.dir.place.dir
		}
		if t.node == nil || !t.node.isSymlink() {
			continue
		}
		next := follow
		if rest == "" {
			if last == neverFollow || last == followIfSlash && !slash || last == followUnlessSlash && slash {
				break
			}
			if last == followUnlessSlash {
				next = last
			}
		}
		w.symlinks++
		if w.symlinks > maxSymlinks {
			return target{}, syscall.ELOOP
		}
		var err error
		if t, err = w.from(t.dir, t.node.target, next); err != nil {
			if w.beyond != "" && rest != "" {
				w.beyond += "/" + rest
			}
			return t, err
		}
	}
	t.wantDir = t.wantDir || slash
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

// find returns the file at a path, which must exist.
func (p *Client) find(path Path) (*inode, error) {
	e, err := p.findDentry(path)
	return e.node, err
}

func (p *Client) findDentry(path Path) (dentry, error) {
	t, err := p.resolve(path, path.lastLink())
	if err := cmp.Or(err, t.missing()); err != nil {
		return dentry{}, err
	}
	return dentryOf(path, t), nil
}

// vacancy returns the place for a new file at a path.
func (p *Client) vacancy(path Path, forDir bool) (slot, error) {
	t, err := p.resolve(path, neverFollow)
	switch {
	case err != nil:
		return slot{}, err
	case t.node != nil:
		return slot{}, syscall.EEXIST
	case t.wantDir && !forDir:
		return slot{}, syscall.ENOENT
	}
	return t.slot, nil
}
