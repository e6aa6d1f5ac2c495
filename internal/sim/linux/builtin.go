//go:build linux && (amd64 || arm64)

package linux

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/dst/dst/internal/sim/antithesis"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
)

// A builtin is a file that every process has, and that is on no disk: those in
// /dev, /proc and /sys, and the usual ones in /etc. It is made when it is asked for,
// and a file of the same name on the disk takes its place.
type builtin struct {
	path string
	mode uint32
	// text is a regular file's contents, or a link's target.
	text string
	// file is what a link in /proc/self/fd leads to.
	file file
}

func (b *builtin) is(kind uint32) bool { return b.mode&syscall.S_IFMT == kind }

const (
	descriptorDir = "/proc/self/fd"

	builtinDir    = syscall.S_IFDIR | 0o555
	builtinDevice = syscall.S_IFCHR | 0o666
	builtinLink   = syscall.S_IFLNK | 0o777
)

var devices = []string{"/dev/full", "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"}

// ownedByKernel reports whether a clean path is in /proc or /sys, or is /dev or one of its
// devices.
func ownedByKernel(name string) bool {
	top, _, _ := strings.Cut(name[1:], "/")
	return top == "proc" || top == "sys" || name == "/dev" || slices.Contains(devices, name)
}

// canonical resolves the links, in a clean path, that lead to the process's own
// directory and descriptors.
func (p *Process) canonical(name string) string {
	for _, alias := range [][2]string{
		{"/proc/" + strconv.Itoa(p.pid), "/proc/self"}, {"/proc/thread-self", "/proc/self"}, {"/dev/fd", descriptorDir},
		{"/dev/stdin", descriptorDir + "/0"}, {"/dev/stdout", descriptorDir + "/1"}, {"/dev/stderr", descriptorDir + "/2"},
	} {
		if rest, ok := strings.CutPrefix(name, alias[0]); ok && (rest == "" || rest[0] == '/') {
			return alias[1] + rest
		}
	}
	return name
}

// builtinAt returns the builtin that a path leads to, if any.
func (p *Process) builtinAt(at simdisk.Path) (b builtin, found bool) {
	name, missing := p.files().Missing(at)
	name = path.Clean(name)
	switch {
	case !missing:
		return b, false
	case at.NoFollow && name == "/proc/self":
		return builtin{path: name, mode: builtinLink, text: strconv.Itoa(p.pid)}, true
	}
	b, found = p.findBuiltin(p.canonical(name))
	if b.is(syscall.S_IFLNK) && !at.NoFollow && b.file == nil {
		return p.findBuiltin(b.text)
	}
	return b, found
}

// findBuiltin takes a canonical path, and does not follow a last link.
func (p *Process) findBuiltin(name string) (b builtin, found bool) {
	b.path = name
	contents, isText := builtinTexts[name]
	switch {
	case isText:
		b.mode, b.text = syscall.S_IFREG|0o444, contents(p)
	case name == p.goProgram:
		b.mode = syscall.S_IFREG | 0o555
	case slices.Contains(devices, name) || name == antithesis.Path:
		b.mode = builtinDevice
	case name == "/proc/self/exe":
		b.mode, b.text = builtinLink, p.executable
	case path.Dir(name) == descriptorDir:
		fd, err := strconv.Atoi(path.Base(name))
		b.file = p.descriptors.fileAt(fd)
		if err != nil || b.file == nil {
			return builtin{}, false
		}
		b.mode, b.text = builtinLink, b.file.kind()
	case ownedByKernel(name) && len(p.listBuiltins(name)) > 0:
		b.mode = builtinDir
	default:
		return b, false
	}
	return b, true
}

// listBuiltins returns the names in a directory, sorted.
func (p *Process) listBuiltins(dir string) (names []string) {
	if dir == descriptorDir {
		for slot, d := range p.descriptors.slots {
			if d.file != nil {
				names = append(names, strconv.Itoa(p.descriptors.numberOf(slot)))
			}
		}
		return names
	}
	all := slices.AppendSeq([]string{"/proc/self/exe", descriptorDir, "/proc/" + strconv.Itoa(p.pid)}, maps.Keys(builtinTexts))
	for _, name := range append(all, devices...) {
		if rest, ok := strings.CutPrefix(name, dir+"/"); ok {
			child, _, _ := strings.Cut(rest, "/")
			names = append(names, child)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (b *builtin) stat() syscall.Stat_t {
	st := statOfKind(b.mode)
	// Different files must not look the same to os.SameFile.
	st.Dev, st.Ino = mountAt(b.path).device, b.inode()
	if !ownedByKernel(b.path) {
		// A builtin in /etc seems to be on the disk, so its inode must differ from all the disk's.
		st.Ino, st.Size = st.Ino|1<<40, int64(len(b.text))
	}
	return st
}

func (b *builtin) inode() uint64 { return kernel.HashString(b.path)>>32 | 1 }
