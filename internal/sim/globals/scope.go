package globals

import (
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/overlay/abi"
)

// Scope says which of the rewritten packages a boot has to itself.
type Scope int

const (
	// Nothing leaves every variable shared.
	Nothing Scope = iota
	// Network is packages net and net/http, whose idle connections and knowledge of
	// the machine must not outlive a run.
	Network
	// Host is for a host with no simulated operating system. It leaves out the packages that
	// describe the real machine, on which such a host runs, and the loggers, which write to the
	// host's log already.
	Host
	// Process is all but package testing and what test files declare.
	Process
	// Explored is all, for a test that is itself the process.
	Explored
)

func (s Scope) covers(path string) bool {
	under := func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") }
	switch s {
	case Network:
		return path == "net" || path == "net/http" || under("net/http/internal")
	case Host:
		return path != "testing" && !under("log") && !under("crypto/x509") && path != "mime" && path != "os/user" && path != "os/signal"
	case Process:
		return path != "testing"
	}
	return s == Explored
}

// extent is a scope in terms of one binary's packages.
type extent struct {
	scope Scope
	// These are indexed by package. Covered says that a boot has the package to itself, first is
	// its stage as a boot begins, and reaches is what its initialisation is known to touch.
	covered []bool
	first   []stage
	reaches []reach
}

type extentKey struct {
	scope Scope
	main  *abi.Program
}

func (p *Program) extentOf(scope Scope, main *abi.Program) (e *extent) {
	p.outside(func() {
		key := extentKey{scope, main}
		if p.extents[key] == nil {
			p.extents[key] = p.newExtent(scope, main)
		}
		e = p.extents[key]
	})
	return e
}

// newExtent takes a nil main for the test binary's own.
func (p *Program) newExtent(scope Scope, main *abi.Program) *extent {
	n := len(p.packages)
	e := &extent{scope, make([]bool, n), make([]stage, n), make([]reach, n)}
	for i, pkg := range p.packages {
		imported := main == nil && !pkg.Dormant || main != nil && (pkg.Path == main.Path || slices.Contains(main.Imports, pkg.Path))
		e.covered[i] = scope.covers(pkg.Path) && (imported || !pkg.Dormant)
		// The test's other packages wait for a use, which only the test's own code can make,
		// as through Host.Do.
		if e.covered[i] && !imported {
			e.first[i] = postponed
		}
	}
	return e
}
