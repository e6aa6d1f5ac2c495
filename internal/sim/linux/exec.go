//go:build linux && (amd64 || arm64)

package linux

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
)

// This file starts a program in a process: a script, an executable, or the boot's Go program.

// tracedProgram is an executable that a process runs.
type tracedProgram interface {
	send(signalInfo)
	hasThread(id int) bool
	// reapsChildren says that the program has asked for its children to leave no zombies.
	reapsChildren() bool
	// memoryMap is /proc/self/maps.
	memoryMap() string
}

// StartChild is fork and exec in one, for a Go program. It returns the child's pid.
func (p *Process) StartChild(how abi.Child) (int, error) {
	child, err := p.newChild()
	if err != nil {
		return 0, err
	}
	err = child.becomeChild(how)
	if err == nil {
		err = (&call{Process: child}).exec(simdisk.Path{Name: how.Path}, how.Args, how.Environ)
	}
	if err != nil {
		child.release()
		child.reap()
	}
	return child.pid, err
}

func (p *Process) becomeChild(how abi.Child) error {
	p.proc, p.descriptors, p.parentDeathSignal = p.parent.proc, goDescriptors(len(how.Files)), syscall.Signal(how.ParentDeathSignal)
	for fd, parents := range how.Files {
		if f, err := p.parent.lookUp(int(parents)); err == nil {
			p.installAt(fd, f, false)
		} else if int(parents) >= 0 {
			return err
		}
	}
	switch {
	case how.NewSession:
		p.session, p.group = p.pid, p.pid
	case how.NewGroup:
		p.group = cmp.Or(how.Group, p.pid)
	}
	if how.SetUser {
		if err := p.becomeUser(simdisk.User{UID: how.UID, GID: how.GID, Groups: how.Groups}); err != nil {
			return err
		}
	}
	if how.Dir != "" {
		return p.files().Chdir(simdisk.Path{Name: how.Dir})
	}
	return nil
}

// Exec replaces the Go program whose task calls it, and returns only an error.
func (p *Process) Exec(name string, args, environ []string) error {
	c := &call{Process: p}
	return c.replaceProgram(simdisk.Path{Name: name}, args, environ)
}

func (c *call) replaceProgram(at simdisk.Path, args, environ []string) error {
	old := c.proc
	if err := c.exec(at, args, environ); err != nil {
		return err
	}
	if old == c.boot.Proc {
		old.Freeze(true) // Killing it would end the boot.
	} else {
		old.Kill()
	}
	for {
		c.kernel.Park("the program that has replaced it")
	}
}

// maxInterpreters is how many scripts may each name the next as their interpreter.
const maxInterpreters = 4

// exec starts the program in a new kernel.Proc, and leaves the old one to the caller.
func (c *call) exec(at simdisk.Path, args, environ []string) error {
	c.ShowSoftware()
	for range maxInterpreters + 1 {
		if c.goProgram != "" && at.Name == c.goProgram || c.traced == nil && c.canonical(at.Name) == "/proc/self/exe" {
			c.enterProgram(c.boot.Proc.Spawn(), c.goProgram, args, environ, nil)
			c.StartGo(c.Process)
			return nil
		}
		if c.canonical(at.Name) == "/proc/self/exe" {
			at.Name = c.executable
		}
		interpreter, err := c.execFile(at, args, environ)
		if interpreter == nil {
			return err
		}
		args, at = slices.Concat(interpreter, []string{at.Name}, args[min(1, len(args)):]), simdisk.Path{Name: interpreter[0]}
	}
	return syscall.ELOOP
}

// execFile starts an executable. For a script, it returns the interpreter and its argument.
func (c *call) execFile(at simdisk.Path, args, environ []string) (interpreter []string, err error) {
	st, err := c.files().Stat(at)
	if err != nil {
		return nil, err
	}
	if !st.Mode.IsRegular() || !c.config.User.May(simdisk.Search, st.Mode, st.UID, st.GID) {
		return nil, syscall.EACCES
	}
	f, err := c.files().Open(at, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head := make([]byte, 256)
	n, err := f.Read(head, 0)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	switch words, isScript := strings.CutPrefix(string(line), "#!"); {
	case err != nil:
		return nil, err
	case isScript && strings.TrimSpace(words) != "":
		// All that follows the interpreter is one argument.
		name, argument, _ := strings.Cut(strings.ReplaceAll(strings.Trim(words, " \t"), "\t", " "), " ")
		return slices.DeleteFunc([]string{name, strings.TrimLeft(argument, " ")}, func(word string) bool { return word == "" }), nil
	case !bytes.HasPrefix(head, []byte("\x7fELF\x02")):
		return nil, syscall.ENOEXEC
	}
	return nil, c.launch(f, args, environ)
}

// enterProgram is the part of exec that cannot fail.
func (c *call) enterProgram(proc *kernel.Proc, executable string, args, environ []string, traced tracedProgram) {
	c.leaveProgram()
	c.closeDescriptors(func(fd int, d *descriptor) bool { return d.closeOnExec || fd >= FirstDescriptor })
	slots := c.descriptors.slots[:min(len(c.descriptors.slots), c.descriptors.low)]
	c.descriptors = descriptorTable{low: maxDescriptors}
	if traced == nil {
		c.descriptors = goDescriptors(len(slots))
	}
	c.descriptors.slots = slots
	c.proc, c.executable, c.traced, c.signals = proc, path.Clean(executable), traced, signalTable{}
	c.config.Args, c.config.Environ, c.attributes.name = slices.Clone(args), slices.Clone(environ), ""
	if traced != nil {
		// A program may have several names, and goes by the one that it is given.
		proc.Executable = path.Base(append(slices.Clip(args), executable)[0])
	}
}
