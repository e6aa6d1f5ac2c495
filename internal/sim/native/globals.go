package native

import (
	"errors"

	"github.com/dst/dst/internal/sim/globals"
)

// CheckGlobals says why boots cannot have package-level variables of their own,
// if they cannot.
func CheckGlobals() error {
	switch {
	case !Enabled():
		return errors.New(`package-level variables for each boot need native mode: run the test with "go tool detsim test"`)
	case len(*rt.Packages) == 0:
		return errors.New(`this test was built without package-level variables for each boot: ` +
			`run "go tool detsim test", or "go tool detsim env" again, with DETSIM_GLOBALS=1`)
	}
	return nil
}

var program *globals.Program

func newSet() *globals.Set {
	// The list grows if a simulation runs during the real start-up.
	if program == nil || program.Packages() != len(*rt.Packages) {
		detached(func() { program = globals.NewProgram(*rt.Packages, detached) })
	}
	return program.NewSet()
}

// useGlobals is called by the first task of p, before it starts any other.
func (p *process) useGlobals() {
	p.globals = newSet()
	p.proc.Globals = &p.globals.Globals
	sim.k.UseGlobals(p.proc.Globals)
}

// shareGlobals gives the test's host a set that holds the real variables, so that
// FreshNetworkGlobals reaches the goroutines that it has started by then.
func (p *process) shareGlobals() {
	if len(*rt.Packages) > 0 {
		p.useGlobals()
	}
}

// FreshGlobals gives the calling boot its own package-level variables, calls
// prepare, and runs their initialisers and init functions. It is the first thing
// that the boot does, and CheckGlobals must have passed.
func FreshGlobals(scope globals.Scope, prepare func()) {
	p := currentProcess()
	p.useGlobals()
	p.globals.Separate(scope)
	p.ownGlobals = true
	prepare()
	initialise(p.globals)
}

// FreshNetworkGlobals gives the test's own host its own variables of packages net
// and net/http, unless it has them already.
func FreshNetworkGlobals() {
	if set := sim.test.globals; set.Scope() == globals.Nothing {
		defer sim.k.UseGlobals(sim.k.UseGlobals(&set.Globals))
		set.Separate(globals.Network)
		initialise(set)
	}
}

// initialise runs the set's initialisers and init functions. It counts as holding a
// shared lock (see hold), which turns preemption off: few programs have a second
// goroutine so early, and each switch point would cost a random number.
func initialise(set *globals.Set) {
	t := currentTask()
	t.sharedLocks++
	set.Initialise()
	t.sharedLocks--
}

// Global returns the calling boot's copy of a package-level variable. It is for
// the simulator's own packages, whose code always sees the real one.
func Global[T any](variable *T) *T {
	if set := currentProcess().globals; set != nil {
		return globals.Cell(set, variable)
	}
	return variable
}
