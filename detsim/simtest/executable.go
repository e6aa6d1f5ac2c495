package simtest

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"unsafe"

	"github.com/dst/dst/internal/sim/native"
)

// Executable gives any Linux program as a function for [T.Process] and [Host.Upgrade]. A
// path with no slash is looked up in the real PATH.
//
// The program runs unmodified, with its threads and its children, on the host's simulated
// clock, network and disk. Of the real machine it sees only the installed software, read-only.
// It needs linux/amd64, and permission to trace a child process.
func Executable(path string) func() {
	return programNamed("executable "+path, func() (native.Command, error) {
		found, err := exec.LookPath(path)
		if err == nil {
			found, err = filepath.Abs(found)
		}
		if err != nil {
			return native.Command{}, err
		}
		return executableAt(found)
	})
}

func executableAt(file string) (c native.Command, err error) {
	if runtime.GOARCH != "amd64" {
		return c, fmt.Errorf("an executable runs only on linux/amd64, and this is %s/%s: run the test on an x86-64 machine", runtime.GOOS, runtime.GOARCH)
	}
	c.Executable, err = native.FindExecutable(file)
	return c, err
}

// namedProgram is what stands behind a function that Executable or Program has returned.
type namedProgram struct {
	main func()
	// find says how a process runs it. It may take long, and does real I/O.
	find func() (native.Command, error)
}

// programs has each namedProgram under its name, and under the identity of its function.
var programs sync.Map

func identityOf(f func()) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&f)) }

func programNamed(name string, find func() (native.Command, error)) (main func()) {
	native.Detached(func() {
		p := &namedProgram{find: sync.OnceValues(find)}
		p.main = func() { native.Become(p.command) }
		first, _ := programs.LoadOrStore(name, p)
		main = first.(*namedProgram).main
		programs.Store(identityOf(main), first)
	})
	return main
}

// resolve says how a process runs main.
func (t *T) resolve(main func()) (c native.Command, err error) {
	c.Main = main
	t.world.Kernel.Outside(func() {
		if p, named := programs.Load(identityOf(main)); named {
			c, err = p.(*namedProgram).command()
		}
	})
	if errors.Is(err, native.ErrNotLinked) {
		// Stop takes effect when the test next waits. Until then it may ask for more programs, so
		// that one twin can link them all.
		t.kernel.Stop()
		return native.Command{Main: func() {}}, nil
	}
	return c, err
}
