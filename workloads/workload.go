// Package workloads composes a simulation out of clients, faults and checks.
//
// A run has a hostile phase, in which all workloads run at once, and then a
// calm one, in which faults have stopped and the system must recover within a
// bound. The fault workloads here work on anyone's hosts, and touch only those
// that they are given.
package workloads

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

// Workload is one part of a test. Any of its functions may be nil. An error
// from one fails the run under the workload's name, or under the property of
// a [simtest.Violation].
type Workload struct {
	Name string
	// Setup runs before any workload's Run.
	Setup func(t *simtest.T) error
	// Run runs through the hostile phase, as a task of the test's host. When
	// ctx ends it must finish what it is doing and return.
	Run func(ctx context.Context, t *simtest.T) error
	// Check runs once faults have stopped and every Run has returned. It may
	// wait for the system to recover.
	Check func(t *simtest.T) error
}

// Phases sets the length of a run, in simulated time. Its zero value suits a
// system whose timeouts are in the tens or hundreds of milliseconds.
type Phases struct {
	// Hostile is the longest hostile phase, 10s if zero. Each seed draws its
	// own, as the setting "hostile", from a twentieth of this upward. Some
	// runs then go on, until a long fault has ended; see [MaxDuration].
	Hostile time.Duration
	// Recovery bounds the time from the end of that phase until every Check has
	// returned, a minute if zero. Passing it fails the property Liveness.
	// After a long fault it is longer; see [simtest.T.Prolong].
	Recovery time.Duration
}

const defaultHostile = 10 * time.Second

// Run runs the workloads with the default [Phases].
func Run(t *simtest.T, workloads ...Workload) { Phases{}.Run(t, workloads...) }

// Run sets each workload up, runs them all at once, stops faults, and then
// checks each, in the order given.
func (p Phases) Run(t *simtest.T, workloads ...Workload) {
	longest, recovery := cmp.Or(p.Hostile, defaultHostile), cmp.Or(p.Recovery, time.Minute)
	hostile := t.Duration("hostile", longest/20, longest)
	env := t.Env()
	for _, w := range workloads {
		if w.Setup != nil {
			t.Violate(w.name(), w.Setup(t))
		}
	}

	phase := &hostilePhase{scale: longest, end: t.Now() + hostile}
	ctx, cancel := env.Clock.WithTimeout(context.WithValue(t.Context(), phaseKey{}, phase), detsim.Forever)
	tasks := make([]*detsim.Task, len(workloads))
	for i, w := range workloads {
		if w.Run != nil {
			tasks[i] = env.Go(w.name(), func() { t.Violate(w.name(), w.Run(ctx, t)) })
		}
	}
	env.Clock.Sleep(hostile)
	recovery += min(phase.stretch(t), detsim.Forever-recovery)
	cancel()
	t.StopFaults()

	var awaited Workload
	bound := env.Clock.AfterFunc(recovery, func() {
		t.Violate("Liveness", fmt.Errorf("%v after faults stopped, %s had not finished\nPhases.Recovery sets that bound", recovery.Round(time.Millisecond), awaited.name()))
	})
	defer bound.Stop()
	for i, task := range tasks {
		awaited = workloads[i]
		if task != nil {
			task.Wait()
		}
	}
	for _, awaited = range workloads {
		if awaited.Check != nil {
			t.Violate(awaited.name(), awaited.Check(t))
		}
	}
}

func (w Workload) name() string { return cmp.Or(w.Name, "Workload") }
