package simtest

import (
	"os"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/internal/sim/globals"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/world"
)

// FreshGlobals starts each boot of a [T.Host] with package-level variables of its
// own, as a new process would: their initialisers and init functions run again,
// on the host, before its function. Variables that a test file declares, and those
// that a closure captures, stay shared. It needs native mode.
func FreshGlobals() Option { return Option{func(c *config) { c.native.FreshGlobals = true }} }

// hostMain returns what each boot of a [T.Host] runs.
func (t *T) hostMain(main func(detsim.Env) error) func(*world.Boot) error {
	fresh := t.sim.native.FreshGlobals
	if fresh {
		if err := native.CheckGlobals(); err != nil {
			t.Fatalf("FreshGlobals: %v", err)
		}
	}
	return func(b *world.Boot) error {
		if fresh {
			// The boot's package flag knows none of the test's flags.
			native.FreshGlobals(globals.Host, func() { *native.Global(&os.Args) = []string{b.Host.Name} })
		}
		return main(detsim.NewEnv(b.Context()))
	}
}
