package explore

import (
	"cmp"
	"context"

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explain/timeline"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/monitor"
	"github.com/dst/dst/internal/explore/process"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/explore/tell"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
)

// explain shrinks a failure, saves it and describes it. Any run may end the process, so each smaller
// case is saved as soon as it is found, and its description given to interim.
func (s simulation) explain(e *trial.Finding, interim func(report.Example)) report.Example {
	found := tell.Example(s.Test, e)
	found.Explained = true
	if !kernel.Shrinkable(e.Failure.Property) {
		s.watch.Keep(e.Cause(), found.Text)
		return found
	}
	files := tell.NewFiles(s.Test, e)
	var latest report.Example
	account := func(small shrink.Shrunk, story *explain.Story) {
		latest = found
		latest.Story, latest.Files = story.Lines(&small.Result), files.InReport()
		latest.Message, latest.Time = small.Result.Failure.Message, small.Result.Failure.Time
		latest.Text = tell.Failure(s.Test, e, "\n"+story.Shrunk(&e.Result, &small.Result, small.Runs)+"\n"+files.Text())
		s.watch.Keep(e.Cause(), latest.Text)
		interim(latest)
	}
	save := func(small shrink.Shrunk) {
		files.SaveCase(small)
		account(small, new(explain.Story))
	}
	best := unshrunk(e)
	save(best)
	ctx := context.Background()
	if e.File != "" {
		// Shrinking a file takes minutes, and a signal is the usual way to end it.
		var stop func() bool
		ctx, stop = process.TestContext(ctx)
		defer stop()
	}
	repeatable := e.RepeatableBy(s.executor)
	if repeatable && !s.executor.Spent() {
		defer s.blame(e.Seed)()
		best = s.shrink(ctx, e, files.Path(), save)
	}
	if ctx.Err() != nil {
		return latest
	}

	story, unchanged := new(explain.Story), best.Result.Digest == e.Digest
	runsAgain := repeatable && !s.executor.Spent() && (!unchanged || e.Took <= trial.SlowRun || s.Flags.Report != "")
	if !runsAgain && unchanged && !s.executor.Spent() {
		story = cmp.Or(e.Story, story)
		files.Attach(e.Attachments)
	}
	if best.Turn != nil {
		story.Remark(tell.Turn(best.Turn))
	}
	if runsAgain && !s.retell(&best, story, files) {
		files.Discard()
		found.Text += "\n\nThe failure was not saved, because its faults do not reproduce it: look for state shared between runs."
		s.watch.Keep(e.Cause(), found.Text)
		return found
	}
	account(best, story)
	if !repeatable {
		latest.Text += "\nTo have it shrunk, report to the run's *simtest.T, or add " + flags.Shortest(flags.Fresh) + "."
	}
	return latest
}

// noInterim is for a caller of explain that wants only the last account.
func noInterim(report.Example) {}

// blame has the monitor name seed for the runs that follow, until restore is called. Those
// runs vary a failure of that seed, and their own seeds mean nothing to the user.
func (s simulation) blame(seed uint64) (restore func()) {
	return s.watch.With(func(n *monitor.Note) { n.Shrinking, n.Seed = true, seed })
}

// retell runs the shrunk case once more, for its story, its attachments and its
// timeline. It reports whether the run was the same.
func (s simulation) retell(small *shrink.Shrunk, story *explain.Story, files *tell.Files) bool {
	tl := timeline.NewRecorder()
	final := s.executor.Run(s.TrialOf(small.Case).RecordingEnd(small.Result.Events), func(event kernel.Record) {
		story.Record(event)
		if s.Flags.Report != "" {
			tl.Record(event)
		}
	})
	if final.Failure == nil || final.Digest != small.Result.Digest {
		return false
	}
	small.Result.Faults, small.Result.Failure = final.Faults, final.Failure // A recorded run tells more of both.
	s.contrast(story, final)
	files.Attach(final.Attachments)
	if s.Flags.Report != "" {
		files.Draw(tl, story, final)
	}
	return true
}

// contrastRuns is how many other seeds a failure's log is compared with.
const contrastRuns = 6

// contrast runs the faults and settings of a failure under other seeds, and shows its story
// the runs that pass. A line that a host logs in those too did not lead to the failure. This
// is done only in native mode, where a program's log may be all that explains it.
func (s simulation) contrast(story *explain.Story, failed *trial.Outcome) {
	affordable := s.ShrinkTime(failed) > 0 && failed.Took <= trial.SlowRun && !testbin.UnderDebugger()
	if !native.Enabled() || !story.HasLogs() || !affordable || !failed.RepeatableBy(s.executor) {
		return
	}
	other := failed.Trial
	other.MaxEvents, other.RecordFrom = 2*failed.Events, 0
	for n := 0; n < contrastRuns && !s.executor.Spent(); n++ {
		other.Seed++
		var control explain.Story
		if o := s.executor.Run(other, control.Record); o.Failure == nil && !o.Skipped {
			story.Passes(&control.Collector)
		}
	}
}
