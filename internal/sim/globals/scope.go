package globals

import "strings"

// Scope says which of the rewritten packages a boot has to itself.
type Scope int

const (
	// Nothing leaves every variable shared.
	Nothing Scope = iota
	// Network is packages net and net/http, whose idle connections and knowledge of
	// the machine must not outlive a run.
	Network
	// Host is all but what describes the real machine, on which a host without an
	// operating system of its own runs, and the loggers, which write to its log.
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
