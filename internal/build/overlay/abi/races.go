package abi

import "unsafe"

// Races is the detector of data races within a simulation, which a runtime has
// under -race.
//
// It follows threads: a thread is a task, a coroutine of iter.Pull, or a callback
// that runs between steps. A key is any address on the heap, and holds what happened
// before the releases that were made to it. Only Start, Stop, Report and CodeOf do anything
// for a goroutine that is not simulated.
type Races = struct {
	// Start begins a run. The first race sets *found, in the middle of a step. The run
	// finds the same race whether or not it keeps stacks.
	Start func(rules []RaceRule, found *bool, keepStacks bool)
	Stop  func()
	// Report returns the two accesses of the first race, the later first, or nil.
	Report func() []RaceAccess

	// CodeOf returns the kind of the function that begins at entry.
	CodeOf func(entry uintptr) uint8

	// Fork leaves at key what each later Begin with that key is to inherit.
	Fork func(key unsafe.Pointer)
	// Begin makes the caller a new thread until End, which releases to any key.
	Begin func(key unsafe.Pointer, owner RaceOwner)
	End   func(key unsafe.Pointer)

	// These three count even if it is the simulator's own code that calls them.
	Acquire func(key unsafe.Pointer)
	Release func(key unsafe.Pointer)
	Access  func(p unsafe.Pointer, size uintptr, write bool)
}

// ExploreVariable is in the environment of a binary that "detsim explore" has started. Only
// simulated goroutines run the code under test there, so Go's own detector is turned off.
const ExploreVariable = "DETSIM_EXPLORE"

// The roles of a thread.
const (
	// RoleCallback has no accesses checked, but passes on what it acquires.
	RoleCallback = iota
	// RoleHost belongs to a host under test.
	RoleHost
	// RoleTestFunction runs the test's own function.
	RoleTestFunction
	// RoleHarness is a task that the simulator starts on the test's host, such as a
	// workload. Those may rely on taking turns, so their accesses are not checked.
	RoleHarness
	// RoleSubtest is a task of the test's host that stands in for the one that started
	// it. It is part of the harness if that one is.
	RoleSubtest
	// RoleTest is any other task of the test's host, as from a go statement or Env.Go.
	RoleTest
)

// RaceOwner says whose a thread is. Only threads of one boot can race.
type RaceOwner = struct {
	Host, Boot, Task int32
	Role             uint8
}

// The kinds of code, which decide whether the detector heeds what a function does.
const (
	// CodeProgram is heeded.
	CodeProgram = iota
	// CodeSimulator has its accesses ignored, and those that the standard library
	// makes on its behalf.
	CodeSimulator
	// CodeKernel has its own locks and atomic operations ignored as well.
	CodeKernel
	// CodeObserver is ignored altogether, and so is all that it calls.
	CodeObserver
)

// RaceRule gives the kind of the code whose function's name and file's name begin
// with these two. The first rule that matches applies.
type RaceRule = struct {
	Function, File string
	Code           uint8
}

// RaceAccess is one side of a race. Its stacks are return addresses, innermost first.
type RaceAccess = struct {
	Owner         RaceOwner
	Write, Atomic bool
	// Lines has the access and, if that is not in the program's own code, the innermost
	// call that is. Stack and StartedAt are nil unless the run keeps stacks.
	Lines, Stack, StartedAt []uintptr
}
