package simtest

import (
	"syscall"

	"github.com/dst/dst/internal/sim/world"
)

// Exit is how one boot of a host ended.
type Exit struct {
	// Status is what was given to os.Exit. It is 0 if the host's function returned,
	// 1 if it returned an error, 2 after a panic, and -1 after a signal or power loss.
	Status int
	// Err is what the function of a [T.Host] returned.
	Err error
	// Panic is the value of a panic that [Host.RestartAfterIOErrors] or [Host.Damage]
	// has excused. Any other panic fails the run.
	Panic any
	// Signal is the one that killed the host, or 0. [Host.Kill] is SIGKILL.
	Signal syscall.Signal
	// PowerLoss says that the machine lost power.
	PowerLoss bool
}

// String describes the exit in a few words, such as "exit status 1".
func (e Exit) String() string { return world.Exit(e).String() }

// OnExit has f called each time that the host goes down, for whatever reason. It
// runs at that instant as a goroutine of the test, so it may wait, fail the run or
// start the host again. [Host.Stop] and [Host.Wait] return only after it has.
//
// A test that calls OnExit or Wait judges the host's exits itself: the run does
// not fail because the host dies at every boot, or with no fault to blame.
func (h *Host) OnExit(f func(Exit)) { h.host.OnExit(func(e world.Exit) { f(Exit(e)) }) }

// Wait waits until the host's present boot ends, and returns how it did. If the
// host is down, it returns how the last boot ended.
func (h *Host) Wait() Exit { return Exit(h.host.Wait()) }

// RestartAfterIOErrors declares that the host stops on purpose when its disk
// fails, as many databases do. Once a boot has met an injected disk error, its
// panic or exit is a crash, and the host boots again. In any other boot a panic
// still fails the run, and so does a runtime error, such as a nil pointer, in any boot.
func (h *Host) RestartAfterIOErrors() { h.host.RestartAfterIOErrors = true }
