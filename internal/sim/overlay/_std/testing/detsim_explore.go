package testing

import (
	"os"
	"runtime"
	_ "unsafe"
)

type detsimExplorerType = interface {
	// TakeOver is given the names of the tests, before any of them runs.
	TakeOver(names []string)
	// Explore takes the place of the test, example or fuzz target t.Name().
	Explore(t *T, main func())

	// The rest tell what package testing does inside a simulation.
	Begin()
	Log(test, text string)
	Fail(test string)
	Skip(test string)
	End()
}

// The directive keeps boots from having a copy of their own.
//
//go:linkname detsimExplorer testing.detsimExplorer
var detsimExplorer detsimExplorerType

var detsimTakenOver bool

// DetsimExplore is a method for the reason that runtime.Frames.Detsim is.
func (*M) DetsimExplore(e detsimExplorerType) { detsimExplorer = e }

func detsimExplored() bool { return detsimExplorer != nil && runtime.DetsimActive() }

// detsimTakeOver does not return under "detsim explore", so that TestMain runs
// only inside simulations.
func detsimTakeOver(deps testDeps, tests []InternalTest, targets []InternalFuzzTarget, examples []InternalExample) {
	if detsimExplorer == nil || runtime.DetsimActive() || detsimTakenOver {
		return
	}
	detsimTakenOver = true
	var names []string
	var explored []InternalTest
	add := func(name string) {
		names = append(names, name)
		explored = append(explored, InternalTest{name, func(t *T) { t.Helper(); detsimExplorer.Explore(t, runtime.DetsimMain) }})
	}
	for _, test := range tests {
		add(test.Name)
	}
	for _, target := range targets {
		add(target.Name)
	}
	for _, example := range examples {
		add(example.Name)
	}
	detsimExplorer.TakeOver(names)
	os.Exit(MainStart(deps, explored, nil, nil, nil).Run())
}

// detsimLog is given a line of a test's log, which begins with its place.
func (c *common) detsimLog(line string) *common {
	if detsimExplored() {
		detsimExplorer.Log(c.name, line)
	}
	return c
}
