package simdisk

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing/fstest"
)

// Image is a tree of files to put on disks. They share its bytes until they change
// them, so one image serves any number of hosts and runs.
type Image struct{ files []imageFile }

type imageFile struct {
	name      string
	mode      fs.FileMode
	uid, gid  uint32
	data      []byte // or the target of a symbolic link
	installed *installedFile
}

// ReadImage reads all of fsys. Files get the permissions that os.CopyFS gives them.
func ReadImage(fsys fs.FS) (*Image, error) {
	var image Image
	var total int64
	inMemory, _ := fsys.(fstest.MapFS)
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		f := imageFile{name: name, mode: info.Mode().Type() | (0o666|info.Mode().Perm())&^defaultUmask}
		total += info.Size()
		switch {
		case total > Capacity:
			return fmt.Errorf("with %s, the files are larger than a disk's %d GiB", name, Capacity>>30)
		case info.IsDir():
			f.mode |= 0o111
		case f.mode.Type() == fs.ModeSymlink:
			var target string
			target, err = fs.ReadLink(fsys, name)
			if err == nil {
				f.data, err = []byte(target), pathError("readlink", name, checkPath(target))
			}
		case !f.mode.IsRegular():
			return fmt.Errorf("%s is not a file, a directory or a symbolic link", name)
		case inMemory[name] != nil:
			f.data = inMemory[name].Data
		default:
			f.data, err = fs.ReadFile(fsys, name)
		}
		image.files = append(image.files, f)
		return err
	})
	return &image, err
}

// ExactImage holds the files with their own permissions. It must list their directories too.
func ExactImage(files fstest.MapFS) *Image {
	image := &Image{files: []imageFile{{name: ".", mode: files["."].Mode}}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		image.files = append(image.files, imageFile{name: name, mode: files[name].Mode, data: files[name].Data})
	}
	return image
}

// Install puts an image in a directory, which it makes if need be, and replaces
// files of the same names. With a nil image it only makes the directory. It takes no
// time and meets no fault, and leaves everything on the disk durable. What it makes is the
// owner's, but for the directories that lead to dir.
func (d *Device) Install(dir string, image *Image, owner User) error {
	d.format()
	d.writeBack()
	at, dir := "/", path.Clean("/"+dir)
	for name := range strings.SplitSeq(dir, "/") {
		at = path.Join(at, name)
		f := imageFile{mode: d.root.Mode}
		switch at {
		case "/tmp":
			f.mode |= fs.ModeSticky | fs.ModePerm
		case dir:
			f.uid, f.gid = owner.UID, owner.GID
			if image != nil {
				f.mode = image.files[0].mode
			}
		}
		if err := d.install(at, f); err != nil {
			return pathError("mkdir", at, err)
		}
	}
	if image == nil {
		return nil
	}
	for _, f := range image.files {
		name := path.Join(at, f.name)
		f.uid, f.gid = owner.UID, owner.GID
		if err := d.install(name, f); err != nil {
			return pathError("create", name, err)
		}
	}
	return nil
}

func (d *Device) install(name string, f imageFile) error {
	last := neverFollow
	if f.mode.IsDir() {
		last = follow
	}
	t, err := d.resolveAsRoot(name, last)
	switch {
	case err != nil:
		return err
	case t.node == nil:
	case t.node.isDir() != f.mode.IsDir():
		return syscall.EEXIST
	case t.node.isDir():
		return nil
	default:
		d.release(t.take())
	}
	d.place(t.slot, f)
	return nil
}

// place fills an empty slot, with no time taken and no fault.
func (d *Device) place(at slot, f imageFile) *inode {
	n := d.newInode(f.mode)
	n.UID, n.GID, n.installed = f.uid, f.gid, f.installed
	if f.installed != nil {
		n.Modified = f.installed.modified
	}
	at.put(n)
	if n.isSymlink() {
		n.target = string(f.data)
	} else {
		n.data.borrow(f.data)
	}
	d.recount(n)
	return n
}
