package native

// Command is an ordinary program, and how it is started as a process.
type Command struct {
	Main func()
	// Args is os.Args, with the program's name first.
	Args []string
	// Environ holds "KEY=value" pairs, each with its own key.
	Environ []string
	// Dir is the working directory, as an absolute path.
	Dir string
	// Test is set if Main is the test binary's own. Then what test files declare
	// is the process's own too.
	Test TestWatcher
}

// TestWatcher is told of a test binary that runs as a process, by its own tasks.
type TestWatcher interface {
	// Exiting precedes its exit, and may wait.
	Exiting(status int)
	// StandIn says that it asked for what only the real machine has, and was given
	// a stand-in. The words follow "the test", as in "runs the garbage collector".
	StandIn(what string)
}

// Explored reports whether the caller runs in a test binary that is a process.
func Explored() bool {
	if !Enabled() {
		return false
	}
	simulated := rt.Attach(false)
	rt.Attach(simulated)
	return simulated && currentProcess().watcher != nil
}
