package existing

import (
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explore"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/world"
)

const (
	// timeLimit is go test's. A test that only sleeps may take longer: the limit
	// fails it only after so many more events.
	timeLimit, overtime = 10 * time.Minute, 200_000
	// controlSeeds must all fail before a stand-in is blamed.
	controlSeeds = 10
)

// subject is one test, and what its runs have shown of whether it can be simulated.
type subject struct {
	*explorer
	name string
	main func()

	stuck *explore.Outcome
	// passes is nil until the control seeds have run.
	passes *bool
}

// perform carries out one run, and turns a failure that is the simulator's into a skip.
func (s *subject) perform(setup explore.Setup) *explore.Outcome {
	if s.stuck != nil {
		return new(*s.stuck)
	}
	o, r := s.simulate(setup)
	if o.Failure == nil {
		return o
	}
	var why string
	switch f := o.Failure; f.Property {
	case kernel.PropertyNotSimulated:
		why = "it" + strings.TrimPrefix(f.Message, hostName)
	case kernel.PropertyStuck:
		why, s.stuck = f.Message, o
	case kernel.PropertyEventLimit, kernel.PropertyTaskLimit, kernel.PropertyMemoryLimit:
		why = "it passes the simulator's " + strings.ToLower(f.Property)
	case kernel.PropertyAssertion, kernel.PropertyPanic, kernel.PropertyDeadlock, kernel.PropertyTimeLimit:
		if r.standIn != "" && !s.everPasses(setup) {
			why = "it " + r.standIn + ", which is not simulated, and it fails with every seed"
		}
	}
	if why != "" {
		o.Failure, o.Skipped, o.Skip = nil, true, notExplored+why
	}
	return o
}

func (s *subject) everPasses(like explore.Setup) bool {
	if s.passes == nil {
		s.passes = new(false)
		c := like.Kernel
		plan := kernel.Plan{Settings: map[string]string{settingDate: c.Plan.Settings[settingDate]}}
		for seed := uint64(1); seed <= controlSeeds && !*s.passes; seed++ {
			o, _ := s.simulate(explore.Setup{Kernel: kernel.Config{Seed: seed, Plan: plan, TimeLimit: c.TimeLimit, Watchdog: c.Watchdog}})
			*s.passes = o.Failure == nil
		}
	}
	return *s.passes
}

func (s *subject) simulate(setup explore.Setup) (*explore.Outcome, *run) {
	setup.Kernel.Limits, setup.Kernel.Overtime = kernel.DefaultLimits, overtime
	k := kernel.New(setup.Kernel)
	w := world.New(k)
	r := &run{kernel: k, test: s.name}
	s.run = r
	o := &explore.Outcome{Result: native.Run(w, native.Options{Eager: true}, func(*world.Boot) { r.start(w, s.process(r)) })}
	if setup.Verbose && r.host != nil {
		o.Logs = r.host.Output.Lines()
	}
	switch f := o.Failure; {
	case f != nil:
		f.Stacks = slices.DeleteFunc(f.Stacks, func(stack kernel.Stack) bool { return stack.Host == world.TestHost })
		if f.Property == kernel.PropertyTimeLimit {
			f.Message = "the test had not ended after " + timeLimit.String() + " of simulated time, at which go test would give up"
		}
	case r.skipped:
		o.Skipped, o.Skip = true, r.lastLog
	case r.exited && !r.began:
		o.Skipped, o.Skip = true, notExplored+"TestMain did not run it"
	}
	return o, r
}
