// Package kernel is the deterministic scheduler: tasks, virtual time, random
// streams, the event log and the gate that every injected fault passes. It
// knows no device and no protocol.
//
// Exactly one goroutine of a Kernel runs at a time, so nothing here takes a
// lock. Kernels share no mutable state, so seeds can run in parallel.
package kernel

import (
	"sync/atomic"
	"time"
)

// Config describes one run. A zero limit means no limit.
type Config struct {
	Seed    uint64
	Plan    Plan
	Buggify Buggify

	// Record, if set, is called with each event as it happens. It must not
	// call back into the kernel: recording never changes a run.
	Record func(Record)

	// Blame turns an invariant's error into a property and a message.
	Blame func(invariant string, err error) (property, message string)

	// TimeLimit bounds simulated time.
	TimeLimit time.Duration
	// EventLimit ends the run, as a pass, after about this many events.
	EventLimit uint64
	// InstantLimit bounds the steps taken without time advancing.
	InstantLimit int
	// Watchdog bounds the real time for which one step may block.
	Watchdog time.Duration
}

// Result is the outcome of one run.
type Result struct {
	Failure *Failure // nil if the run passed
	Digest  uint64   // of every event, in order
	Events  uint64
	Time    time.Duration
	Hosts   []string // names by HostID

	Settings []Setting // in order of first use
	Faults   []Fault   // those that passed the gate, in order
	Ops      []OpCount // in order of first use
	Coverage []Count   // indexed like Sites; may be shorter
}

// Kernel is one run of a simulation.
type Kernel struct {
	now        time.Duration
	tick       int // turns of the scheduler loop since time last moved
	current    *Task
	ended      *Task      // whose step has yet to be checked
	chosen     *Task      // picked, but left for the scheduler to start
	relay      *coroutine // to be switched to by whoever wakes next
	scheduler  coroutine
	runnable   []*Task
	stopped    bool
	attention  bool // faults or doomed tasks await the end of the step
	digest     uint64
	events     uint64
	record     func(Record)
	pickSalt   uint64
	native     *nativeState // nil in plain mode
	priority   *priorities  // nil for the uniform strategy
	describing int
	poked      atomic.Bool // set by the watchdog, cleared by progress

	config     Config
	timers     timerQueue
	ties       Rand
	hosts      []*Host
	main       *Task
	nextTask   int64
	liveTasks  int
	doomed     []*Task
	idle       []*coroutine
	husks      []*coroutine
	freeLinks  *link
	invariants []*invariant
	checking   *invariant
	polled     []*Proc
	watchers   int // processes that have watched a context
	moments    []func(Moment)
	announcer  *Task // of a moment, perhaps from the middle of a device's work
	failure    *Failure
	cutShort   bool // by Stop

	gate     gate
	sites    siteState
	settings []Setting

	schedulerID atomic.Uint64
	abandoned   atomic.Bool
	outside     atomic.Bool
}

// New returns a kernel with no hosts.
func New(config Config) *Kernel {
	k := &Kernel{config: config, record: config.Record}
	k.pickSalt = k.hash("scheduler")
	k.ties = k.Stream("ties")
	k.gate.init(config.Plan)
	k.sites.on = unit(k.hash("buggify")) < config.Buggify.Runs
	return k
}

// Run runs main as the first task of p, and returns when main has returned or
// the run has failed. Every other task is then ended.
func (k *Kernel) Run(p *Proc, main func()) Result {
	k.main = p.Go("main", main)
	done := make(chan struct{})
	go k.schedule(done)
	if stuck := k.watch(done); stuck != nil {
		return k.abandon(stuck)
	}
	return k.result()
}

//go:norace
func (k *Kernel) result() Result {
	r := Result{
		Failure: k.failure, Digest: k.digest, Events: k.events, Time: k.now,
		Settings: k.settings, Faults: k.gate.passed, Ops: k.gate.ops, Coverage: k.sites.counts,
	}
	for _, h := range k.hosts {
		r.Hosts = append(r.Hosts, h.Name)
	}
	return r
}

// Now is the simulated time since the run began.
func (k *Kernel) Now() time.Duration { return k.now }

// Seed is the seed of the run.
func (k *Kernel) Seed() uint64 { return k.config.Seed }

// Current is the running task, or nil in a timer, a fault or an invariant.
func (k *Kernel) Current() *Task { return k.current }

// CallerIsDead reports whether the caller is a task of a dead process, running its
// deferred calls. Whatever it asks for must have no effect.
func (k *Kernel) CallerIsDead() bool { return k.current != nil && k.current.proc.dead }
