package simtest

import (
	"testing"

	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/world"
)

// simulation is one call of Run or Search.
type simulation struct {
	tb   testing.TB
	body func(*T)
	config
	serial bool // the test is known not to be parallel
}

func newSimulation(tb testing.TB, body func(*T), options []Option) *simulation {
	s := &simulation{tb: tb, body: body, config: config{Options: spec.DefaultOptions(), limits: kernel.DefaultLimits}}
	if _, ok := tb.(*testing.B); ok {
		s.limits.Events = 0 // b.N decides the length
	}
	for _, o := range options {
		o.apply(&s.config)
	}
	s.each.spread(&s.Options)
	return s
}

// perform carries out one run, for package explore.
func (s *simulation) perform(setup trial.Setup) *trial.Outcome {
	for recorded, unlinked := 0, unlinkedUses.Load(); ; {
		t := s.attempt(setup, &recorded)
		if t.awaited != nil {
			s.carryOut(t.awaited, setup.Kernel.Watchdog)
		}
		if unlinkedUses.Load() != unlinked {
			return &trial.Outcome{Skipped: true, Skip: trial.NeedsNative}
		}
		if t.awaited == nil {
			return t.outcome
		}
	}
}

// attempt runs the seed once. A run that stops for a preparation starts again, so recorded counts
// the events that earlier attempts have shown to the recorder, which are not shown again.
func (s *simulation) attempt(setup trial.Setup, recorded *int) *T {
	t := &T{tb: s.tb, run: &run{sim: s, outcome: new(trial.Outcome), verbose: setup.Verbose, concurrent: setup.Concurrent}}
	if record, seen := setup.Kernel.Record, 0; record != nil {
		setup.Kernel.Record = func(r kernel.Record) {
			seen++
			if seen > *recorded && t.awaited == nil {
				*recorded = seen
				record(r)
			}
		}
	}
	setup.Kernel.Blame, setup.Kernel.Limits = blame, s.limits
	s.each.choose(&setup.Kernel)
	t.kernel = kernel.New(setup.Kernel)
	t.world, t.recorded = world.New(t.kernel), t.kernel.Recorded()
	t.outcome.Result = native.Run(t.world, s.native, t.main)
	t.finish()
	return t
}
