//go:build linux && (amd64 || arm64)

package linux

import "github.com/dst/dst/internal/sim/kernel"

// Purpose says what a system call is for, such as changing the disk, so that failpoints can be
// aimed at calls of that kind.
type Purpose struct {
	number uint16
	Kind   kernel.PlaceKind
}

// Name is the name of the system call.
func (p Purpose) Name() string { return CallName(uintptr(p.number)) }

// writes and changesDisk are indexed by a call's number. A write changes the disk only
// if its descriptor is a file's.
var (
	writes      = callSet("write writev")
	changesDisk = callSet("pwrite64 pwritev pwritev2 copy_file_range ftruncate truncate fallocate fsync fdatasync sync syncfs msync " +
		"creat mkdir mkdirat unlink unlinkat rmdir rename renameat renameat2 link linkat symlink symlinkat")
)

func callSet(list string) (set [len(names)]bool) {
	for _, number := range numbersOf(list) {
		set[number] = true
	}
	return set
}

// Purpose classifies a call that is about to be made, by its number and its first argument.
func (p *Process) Purpose(number, fd uintptr) Purpose {
	purpose := Purpose{uint16(min(number, uintptr(len(names)))), kernel.Calls}
	switch {
	case number >= uintptr(len(names)):
	case changesDisk[number]:
		purpose.Kind = kernel.ChangesDisk
	case writes[number]:
		f, _ := p.lookUp(int(fd)) // A bad descriptor has no file, and so is neither of these.
		switch f.(type) {
		case *output:
			purpose.Kind = kernel.Logs
		case *diskFile:
			purpose.Kind = kernel.ChangesDisk
		}
	}
	return purpose
}
