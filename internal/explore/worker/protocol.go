// Package worker starts worker processes, each a copy of a test binary, and holds both
// ends of the talk with them.
//
// A worker reads requests from its standard input, one JSON value each. It
// answers on its standard output, which it shares with the code under test, in
// lines that carry a mark. Seeds go out in batches; so that a crash can still be
// blamed on one, the worker notes each run in a small file before it starts it.
package worker

import (
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/monitor"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// assignmentVariable holds an Assignment, and makes a test binary a worker.
	assignmentVariable = "DETSIM_WORKER"
	mark               = "\x16detsim:"
	protocolVersion    = 4

	// BatchTime is how long a worker runs seeds before it answers.
	BatchTime = 200 * time.Millisecond
)

// Assignment tells a worker which simulation to serve.
type Assignment struct {
	Version int
	// Test is empty if the worker is only to introduce all its simulations.
	Test string
	Call int
	// Rehearse asks for Test to run as under go test, with its own seeds. The worker
	// introduces each simulation, and replies once that has done the test no harm.
	Rehearse bool
	// Pulse is the path of the file in which runs are noted.
	Pulse string
	// Watch, in the worker, writes to that file.
	Watch *monitor.Watch `json:"-"`
}

// Hello is how a worker introduces a simulation.
type Hello struct {
	// Sweep is empty but for its names, and the test's own first seed.
	Sweep report.Sweep
	// Replay is a command that lacks only the seed at its end.
	Replay string
	// Seek and Folder are those of the spec.Test.
	Seek, Folder string
}

// Request asks for one thing.
type Request struct {
	Batch *Batch `json:",omitempty"`
	// Explain asks for a seed to be run again, shrunk and drawn.
	Explain *Explain `json:",omitempty"`
	// Trial asks for one run, and Record for its events too.
	Trial  *trial.Trial `json:",omitempty"`
	Record bool         `json:",omitempty"`
	// Finish asks the worker to end its test. Its exit status is the answer.
	Finish *Finish `json:",omitempty"`
}

// Explain names a failing seed.
type Explain struct {
	Seed uint64
	// Cores is how many runs at once may shrink it.
	Cores int
	Leads shrink.Leads
	// Folder is that of the Hello, so that all the workers of a simulation share one.
	Folder string
}

// Finish says how a worker ends its test. Clean-ups and TestMain run either way.
type Finish struct {
	// Continue runs the rest of the test too, up to its next simulation.
	Continue bool
}

// Batch asks for seeds in order. The worker may stop after any of them.
type Batch struct {
	Seeds         report.Range
	StopAtFailure bool
	Verbose       bool
}

// Reply answers a request.
type Reply struct {
	Tally   report.Tally
	Variety trial.Variety `json:",omitzero"`
	// CPU is the processor time that the worker has used since its last batch.
	CPU time.Duration
	// Log is for -v, and Skip is the reason that a seed gave for skipping.
	Log  string `json:",omitempty"`
	Skip string `json:",omitempty"`
	// Example answers Explain. It is nil if the seed passed.
	Example *report.Example `json:",omitempty"`
	Leads   shrink.Leads    `json:",omitempty"`
	// Outcome and Records answer Trial.
	Outcome *trial.Outcome  `json:",omitempty"`
	Records []kernel.Record `json:",omitempty"`
	// Spent says that the worker can run nothing more.
	Spent bool `json:",omitempty"`
}

// Message is one line from a worker. One of its fields is set.
type Message struct {
	Hello *Hello `json:",omitempty"`
	Reply *Reply `json:",omitempty"`
	// Interim is the best answer to Explain so far, in case the worker dies.
	Interim *report.Example `json:",omitempty"`
	// Progress says how far the shrinking has come.
	Progress string `json:",omitempty"`
}
