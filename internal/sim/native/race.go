package native

import (
	"runtime"
	"strings"
	"sync"

	"github.com/dst/dst/internal/build/overlay/abi"
	"github.com/dst/dst/internal/sim/module"
)

// raceRules tells the race detector whose code is whose. The simulator's is known by its
// files, since a closure that is inlined is named after the function into which it was
// inlined.
var raceRules = sync.OnceValue(func() []abi.RaceRule {
	const wing = module.Path + "/internal/sim/"
	_, file, _, _ := runtime.Caller(0)
	root := strings.TrimSuffix(file, "internal/sim/native/race.go")
	rules := []abi.RaceRule{
		{Function: wing + "race.Program", Code: abi.CodeProgram},
		// Invariants and watchers of moments run while every task stands still.
		{Function: wing + "kernel.(*Kernel).check", Code: abi.CodeObserver},
		{Function: wing + "kernel.(*Kernel).Moment", Code: abi.CodeObserver},
		// Only some runs of a seed describe anything, and all must find the same race.
		{Function: wing + "kernel.(*Kernel).Describe", Code: abi.CodeObserver},
		// Go would have done this before it started any of the test's goroutines.
		{Function: wing + "native.freshNetworkGlobals", Code: abi.CodeObserver},
		// This checker of our Raft looks at a node's log without the node's lock.
		{File: root + "internal/rafttest/cluster/promises.go", Code: abi.CodeObserver},
		{File: root + "internal/sim/kernel/", Code: abi.CodeKernel},
		{File: root + "workloads/internal/chain/", Code: abi.CodeProgram},
	}
	for _, pkg := range simulator {
		rules = append(rules, abi.RaceRule{File: root + strings.TrimPrefix(pkg, module.Path+"/") + "/", Code: abi.CodeSimulator})
	}
	// The detector takes a path without a domain name for the standard library's.
	for _, path := range module.Paths() {
		if first, _, _ := strings.Cut(path, "/"); first != "" && !strings.Contains(first, ".") {
			rules = append(rules, abi.RaceRule{Function: path + ".", Code: abi.CodeProgram}, abi.RaceRule{Function: path + "/", Code: abi.CodeProgram})
		}
	}
	return rules
})

// watchRaces has a data race fail the run, until stop is called.
func (s *simulation) watchRaces() (stop func()) {
	pools := s.k.Stream("pools")
	s.sharedPools = pools.Chance(0.25)
	return s.k.WatchRaces(raceRules())
}

// poolIsPrivate reports whether the running task is to get back only its own items from
// the sync.Pool that it is calling, as if it had a processor to itself.
//
// An item that passes from one goroutine to another orders the two. A shared pool in
// package fmt would so hide a race between any goroutines that call fmt.Sprint, which the
// simulator itself does while it records. So only the pools of the code under test are
// shared, and only in some runs, to find a use after Put.
//
//go:noinline
func poolIsPrivate() bool {
	if !sim.sharedPools && !seemsFixed() {
		return true
	}
	pcs := stack[:rt.Callers(0, stack[:3])] // The third is past pool and the hook.
	if callerAt(pcs[len(pcs)-1]).reach < dependency {
		return true
	}
	vary()
	return !sim.sharedPools
}
