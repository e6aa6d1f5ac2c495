package simtest

import (
	"sync/atomic"
	"testing"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/world"
)

// instantLimit is how many steps may pass with no time passing: enough for
// 100,000 tasks to take 20 each, and well under a second of real time.
const instantLimit = 2_000_000

// simulation is one call of Run or Search.
type simulation struct {
	tb   testing.TB
	body func(*T)
	config
	flags flags
	// benchmark turns off second runs, which would be timed too.
	benchmark bool
	verbose   bool
	serial    bool        // the test is known not to be parallel
	stopped   atomic.Bool // at the event that -stop-at names
	processes
}

func newSimulation(tb testing.TB, body func(*T), options []Option) *simulation {
	tb.Helper()
	s := &simulation{tb: tb, body: body, config: defaultConfig()}
	_, s.benchmark = tb.(*testing.B)
	for _, o := range options {
		o.apply(&s.config)
	}
	s.buggify.Allow = s.allows
	var err error
	if s.flags, err = readFlags(); err == nil {
		err = s.validate()
	}
	if err != nil {
		tb.Fatalf("detsim: %v", err)
	}
	return s
}

// followFlags lets the flags override the options.
func (s *simulation) followFlags() {
	s.tb.Helper()
	f := &s.flags
	s.verbose = testing.Verbose() && !s.benchmark
	if f.hasSeed {
		s.firstSeed, s.seeds = f.seed, 1
	}
	if f.seeds > 0 {
		s.seeds = f.seeds
	}
	if f.noBuggify {
		s.buggify.Runs = 0
	}
	for _, pair := range f.settings {
		s.settings[pair[0]] = pair[1]
	}
	if f.random {
		s.tb.Logf("detsim: random seed %d", f.seed)
		if err := defeatTestCache(); err != nil {
			s.tb.Logf("detsim: pass -count=1, or the go command may cache this run: %v", err)
		}
	}
}

// trial names one run: the same trial always has the same outcome.
type trial struct {
	seed uint64
	plan kernel.Plan
	// maxEvents, if not zero, ends the run early, as a pass.
	maxEvents uint64
}

func (s *simulation) trialOf(seed uint64) trial {
	return trial{seed: seed, plan: kernel.Plan{Settings: s.settings}}
}

// outcome is what a trial came to.
type outcome struct {
	trial
	kernel.Result
	skipped     bool
	skip        string
	logs        []string // the test's own, kept only for -v
	attachments []attachment
}

// run performs a trial, showing its events to record if that is not nil.
func (s *simulation) run(tr trial, record func(kernel.Record)) *outcome {
	if o := s.delegate(tr, record); o != nil {
		return o
	}
	config := kernel.Config{
		Seed: tr.seed, Plan: tr.plan, Buggify: s.buggify, Record: s.stopping(record), EventLimit: tr.maxEvents, Blame: blame,
		TimeLimit: s.timeLimit, InstantLimit: instantLimit, Watchdog: s.flags.watchdog,
	}
	if s.benchmark {
		config.InstantLimit = 0
	}
	k := kernel.New(config)
	t := &T{tb: s.tb, sim: s, kernel: k, world: world.New(k), outcome: &outcome{trial: tr}, recorded: config.Record != nil}
	t.outcome.Result = native.Run(t.world, s.native, t.main)
	t.finish()
	return t.outcome
}
