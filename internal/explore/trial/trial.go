// Package trial runs one seed, and runs it again to confirm what it showed.
//
// A [Trial] is everything that decides a run, and an [Outcome] is what the run came to.
// An [Executor] turns the one into the other. [Local] does so in this process, and
// package worker in another, to which trials and outcomes travel as JSON.
package trial

import (
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// Trial names one run: the same trial always has the same outcome.
type Trial struct {
	Seed uint64
	// Fixed holds the settings that the seed does not draw.
	Fixed Settings
	// Explicit says that the run gets the Supplied faults, and none of its own but those
	// that Redraw admits.
	Explicit bool
	Supplied []kernel.Fault
	Redraw   kernel.Redraw
	// Keep and Loose are those of a [saved.Case].
	Keep  map[string]saved.Ranges
	Loose bool
	// MaxEvents, if not zero, ends the run early, as a pass.
	MaxEvents uint64
	// RecordFrom and RecordUntil are those of [kernel.Config].
	RecordFrom, RecordUntil uint64
	// Leaks has the run look for what it leaves behind, and Verbose asks for [Outcome].Logs.
	Leaks, Verbose bool
	// NoWatchdog is for a run whose recorder may block.
	NoWatchdog bool
}

// Executor performs trials. It may be called from several goroutines at once.
type Executor interface {
	// Run shows the run's events to record, unless that is nil.
	Run(t Trial, record func(kernel.Record)) *Outcome
	// Isolated reports whether each run has a process to itself.
	Isolated() bool
	// Spent reports whether a run has got stuck, so that no other can follow it.
	Spent() bool
}

// RecordedEvents is as much of a long run as is recorded to explain it. Making
// text for an event, a log line above all, costs far more than the event.
const RecordedEvents = 1 << 19

// RecordingEnd returns t, set to record only the end of a run of so many events.
func (t Trial) RecordingEnd(events uint64) Trial {
	t.RecordFrom, t.RecordUntil = max(events, RecordedEvents)-RecordedEvents, 0
	return t
}

// Following returns t with the seed, faults and operations of c. The settings of c
// override those of t.
func (t Trial) Following(c saved.Case) Trial {
	t.Seed, t.Fixed, t.Keep = c.Seed, c.Override(t.Fixed), c.Keep
	t.Explicit, t.Supplied, t.Loose = true, c.Faults, c.Loose
	return t
}

func (t *Trial) plan() kernel.Plan {
	plan := kernel.Plan{Settings: t.Fixed, Explicit: t.Explicit, Faults: t.Supplied, Redraw: t.Redraw, Loose: t.Loose}
	if len(t.Keep) > 0 {
		plan.DropOp = saved.DropOp(t.Keep)
	}
	return plan
}
