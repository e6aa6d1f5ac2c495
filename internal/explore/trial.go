package explore

import (
	"io"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/sim/kernel"
)

// Trial names one run: the same trial always has the same outcome.
type Trial struct {
	Seed uint64
	Plan kernel.Plan
	// MaxEvents, if not zero, ends the run early, as a pass.
	MaxEvents uint64
	// RecordFrom and RecordUntil are those of [kernel.Config].
	RecordFrom, RecordUntil uint64
}

// recordedEvents is as much of a long run as is recorded to explain it. Making
// text for an event, a log line above all, costs far more than the event.
const recordedEvents = 1 << 19

// recordingEnd returns t, set to record only the end of a run of so many events.
func (t Trial) recordingEnd(events uint64) Trial {
	t.RecordFrom, t.RecordUntil = max(events, recordedEvents)-recordedEvents, 0
	return t
}

// Setup is a trial, made ready to be performed in this process.
type Setup struct {
	Kernel kernel.Config
	// Verbose asks for [Outcome].Logs.
	Verbose bool
	// Concurrent says that other runs may be under way in this process.
	Concurrent bool
}

// Perform carries out one run. It may be called from several goroutines at once.
type Perform func(Setup) *Outcome

// Outcome is what a trial came to.
type Outcome struct {
	// Trial is filled in after Perform has returned.
	Trial
	kernel.Result
	Skipped     bool
	Skip        string   // the reason
	Logs        []string // the test's own
	Attachments []Attachment
	// Asked names the settings that the run looked for, but would not have drawn.
	Asked []string

	took time.Duration // of real time
	// suspect says that the enclosing test failed or was skipped during the run.
	suspect bool
}

// Attachment is a file that a run offers to the report of its failure.
type Attachment struct {
	Name  string
	Write func(io.Writer) error
}

// endsProcess reports whether the run has left its process unfit for another.
func (o *Outcome) endsProcess() bool {
	return o.Failure != nil && kernel.EndsProcess(o.Failure.Property)
}

func (o *Outcome) verdict() string {
	if o.Failure == nil {
		return "passed"
	}
	return "failed " + o.Failure.Property
}

// cause is the failure's, without digits in the property: "n1 recovers" and
// "n2 recovers" are one bug. It is "" for a pass.
func (o *Outcome) cause() string {
	if o.Failure == nil {
		return ""
	}
	return o.reportCause().Key()
}

// reportCause puts a failure in the form that reports group.
func (o *Outcome) reportCause() *report.Cause {
	f := o.Failure
	_, place, _ := strings.Cut(strings.TrimPrefix(f.Cause(), f.Property), " at ")
	return &report.Cause{Property: f.Property, Place: place, Count: 1, Seeds: []uint64{o.Seed}, Example: report.Example{Seed: o.Seed}}
}
