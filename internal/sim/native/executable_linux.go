//go:build linux && (amd64 || arm64)

package native

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/linux"
)

// This file starts executables, and makes switch points and failpoints of their system calls.

// Executable is a real program.
type Executable struct {
	software *linux.Software
	// name is its os.Args[0]. That may differ from the name of the file, if the program
	// was found through a symbolic link.
	name string
}

// FindExecutable takes a real, absolute path. Its caller must not be simulated.
func FindExecutable(file string) (*Executable, error) {
	software, err := linux.FindSoftware(file)
	if err != nil {
		return nil, err
	}
	return &Executable{software, path.Join(path.Dir(software.Path), path.Base(file))}, nil
}

// run replaces the program of the calling process, keeping its arguments and environment.
func (e *Executable) run() {
	p := currentProcess()
	args := p.os.Config().Args
	p.os.Show(e.software)
	err := p.os.Exec(e.software.Path, slices.Concat([]string{e.name}, args[min(1, len(args)):]), p.environ)
	sim.k.Fail(kernel.PropertyNeverRan, fmt.Sprintf("%s cannot run %s: %v", p.proc.Host.Name, e.name, err))
	sim.k.Exit()
}

// Become replaces the program of the calling process, as exec does. It runs when a process
// calls the function of an executable or a main package itself, for example after it has
// prepared its files.
func Become(find func() (Command, error)) {
	if !inSimulation() || currentProcess().scope != abi.ScopeProcess {
		panic("detsim: only a T.Process can call the function that Executable or Program has returned")
	}
	var c Command
	var err error
	sim.k.Outside(func() { c, err = find() })
	switch {
	case errors.Is(err, ErrNotLinked):
		sim.k.Stop()
		sim.k.Exit()
	case err != nil:
		panic(err)
	case c.Executable != nil:
		c.Executable.run()
	default:
		c.becomeLinked()
	}
}

// tracedCall identifies a place in an executable. The simulator cannot read an
// executable's stack, so it goes by the system call that is being made.
type tracedCall struct {
	program string
	purpose linux.Purpose
	// dir is the last element of the directory of the file that the call changes.
	dir string
}

type tracedSite struct {
	callSite
	place *kernel.Place
}

var tracedSites = map[tracedCall]*tracedSite{}

func beforeTracedCall(purpose linux.Purpose, file string) {
	k := sim.k
	if sim.switchOdds == 0 && !k.WantsMoments() && !k.MayHold() {
		return
	}
	proc := k.Current().Proc()
	call := tracedCall{program: proc.Executable, purpose: purpose}
	at := call.site()
	if sim.switchOdds != 0 {
		maySwitch(&at.callSite)
	}
	if file != "" {
		call.dir = path.Base(path.Dir(file))
		at = call.site()
	}
	k.Moment(proc.Host, at.place.Name, "")
	k.Reach(at.place)
}

func (c tracedCall) site() *tracedSite {
	if tracedSites[c] == nil {
		Detached(func() { tracedSites[c] = c.newSite() })
	}
	return tracedSites[c]
}

func (c tracedCall) newSite() *tracedSite {
	op := callOperation(c.purpose)
	name := fmt.Sprintf("%s/%06x", op.name, kernel.HashString(fmt.Sprint(c.program, "/", c.dir, "/", op.kind))>>40)
	place := &kernel.Place{Name: name, Lasting: name, Kind: op.kind, Operation: op.phrase, Index: len(placesByName)}
	if c.dir != "" {
		place.Operation += " on a file in " + c.dir
	}
	placesByName[fmt.Sprint(c)] = place
	return &tracedSite{callSite{line: new(line), point: kernel.SwitchPoint{Position: op.name, Function: name}}, place}
}
