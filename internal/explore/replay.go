package explore

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explain/timeline"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/kept"
	"github.com/dst/dst/internal/explore/monitor"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/explore/search"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/tell"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/race"
)

// replayNamed runs the file that -replay names.
func (s simulation) replayNamed() {
	s.TB.Helper()
	path := s.Flags.Replay
	f, err := saved.Read(path)
	switch {
	case err != nil:
		s.TB.Fatalf("detsim: %v", err)
	case !selected(f.Test):
		s.TB.Fatalf("detsim: %s is for %s, which -run leaves out", path, f.Test)
	case flags.FromEnvironment(flags.Replay) == "" && kept.IsUndeclared(f.Test):
		s.TB.Fatalf("detsim: no test ran %s: this package has no %s", path, f.Test)
	case !saved.Alike(f.Test, s.TB.Name()):
		s.TB.Skipf("detsim: %s is for %s", path, f.Test)
	}
	s.writeEvents(s.replay(path, f))
	binary.replayed.Store(true)
}

// replayKept runs this test's files under testdata, unless a seed or a known cause was
// asked for. It ends the test at the first that fails.
func (s simulation) replayKept() {
	s.TB.Helper()
	if s.Flags.HasSeed || s.Seek != "" || s.Benchmark {
		return
	}
	files, err := kept.Take(func(test string) bool { return saved.Alike(test, s.TB.Name()) })
	if err != nil {
		s.TB.Fatalf("detsim: %v", err)
	}
	s.watchOrphans()
	for _, f := range files {
		o := s.replay(f.Path, f.Failure)
		if s.TB.Failed() {
			s.writeEvents(o)
			s.TB.FailNow()
		}
	}
}

// selected reports whether -run could select the top-level test of this name.
func selected(test string) bool {
	run := testbin.Flag("run")
	pattern, _, _ := strings.Cut(run, "/")
	matched, err := regexp.MatchString("(?i)"+pattern, testbin.TopLevel(test))
	return matched || err != nil || strings.Contains(run, "|")
}

// replay runs a file and, if that proves nothing, searches around it. It fails the
// test only if a property fails, and returns the run that decided.
func (s simulation) replay(path string, f *saved.Failure) *trial.Outcome {
	s.TB.Helper()
	replay := s.Command(flags.Replay, path)
	defer s.watch.With(func(n *monitor.Note) { n.File, n.Replay = path, replay })()
	if strings.EqualFold(f.Property, kernel.PropertyLeak) {
		s = s.with(func(t *spec.Test) { t.Leaks = true }) // or the file would always pass
	}
	if strings.EqualFold(f.Property, kernel.PropertyDataRace) && !race.Enabled {
		testbin.Warn(fmt.Errorf("%s was saved for a data race, which only a build with -race can see", path))
	}
	if f.IsNative() {
		RequireNative(s.TB)
	}
	var record func(kernel.Record)
	if strings.EqualFold(f.Property, kernel.PropertyPanic) {
		record = func(kernel.Record) {} // It may be in a function that only a recorded run calls.
	}
	o := s.executor.Run(s.TrialOf(f.Case), record)
	if needsTwin(o) {
		handOver(s.TB)
	}
	tell.Seed(s.TB.Output(), o)
	s.compare(path, f, o)
	variation := 0
	if s.provesNothing(f, o) {
		if found, runs := s.searchAround(path, f, o); found != nil {
			o, variation = found, runs
		}
	}
	// A known cause excuses a file under testdata, as it does a seed. But the failure of a file that
	// -replay names is always shown.
	if o.Failure != nil && s.Flags.Replay != "" {
		s = s.with(func(t *spec.Test) { t.Seek = o.Failure.Known })
	}
	if o.Failure != nil && !o.Excused(s.Seek) {
		// Tell the monitor of the file first. The confirmer would tell it of the seed, which alone
		// gives another run.
		s.keep(&trial.Finding{Outcome: o, File: path, Variation: variation})
	}
	e := s.confirmer().Confirm(o, nil)
	if e != nil && e.Story != nil && s.Flags.Replay != "" && s.Flags.Save == "" {
		restore := s.blame(e.Seed)
		s.contrast(e.Story, e.Outcome)
		restore()
	}
	if s.Flags.Report != "" && o.RepeatableBy(s.executor) {
		s.drawReplay(path, o, e)
	}
	if e != nil && e.Excused(s.Seek) {
		s.TB.Logf("detsim: known: %s: %s", e.Failure.Known, path)
	} else if e != nil {
		e.File, e.Variation = path, variation
		s.TB.Error(s.tellFile(e))
	}
	return o
}

// compare tells the user of each way in which a file no longer fits its run.
func (s simulation) compare(path string, f *saved.Failure, o *trial.Outcome) {
	s.TB.Helper()
	if f.Digest != 0 && f.Digest != o.Digest {
		s.TB.Logf("detsim: the run of %s has changed since it was saved: its digest is %016x, and %d of its %s applied",
			path, o.Digest, len(o.Faults), eventlog.Counted(len(f.Faults), "fault"))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Executables)) {
		if now, ran := o.Executables[name]; ran && now != f.Executables[name] {
			testbin.Warn(fmt.Errorf("%s was saved with another build of %s, so its run may have changed", path, name))
		}
	}
	names := saved.Names{Settings: slices.Concat(o.Asked, kernel.OwnSettings()), Hosts: o.Hosts, Sites: spec.FaultNames()}
	for _, setting := range o.Settings {
		names.Settings = append(names.Settings, setting.Name)
	}
	for _, op := range o.Ops {
		names.Operations = append(names.Operations, op.Name)
	}
	if f.Digest == o.Digest {
		// Shrinking may drop all of a client's operations, and then end the run before its first.
		names.Operations = slices.Collect(maps.Keys(f.Keep))
	}
	binary.historyOf(s.TB).noteMisfits(s.TB, path, f.Misfits(names), f.Typed && o.Failure == nil && !o.Skipped)
}

// provesNothing reports whether a file's run has missed the failure that it was saved
// for, and yet does not fail the test. A file with no digest was written by hand, and
// stands for just one run.
func (s simulation) provesNothing(f *saved.Failure, o *trial.Outcome) bool {
	if f.Digest == 0 || o.Failure == nil {
		return f.Digest != 0
	}
	showsAnyCause := s.Flags.Replay != "" && s.Seek == ""
	return !showsAnyCause && o.Excused(s.Seek) && o.Digest != f.Digest && !s.wasSavedFor(f, o)
}

// wasSavedFor reports whether an excused failure is the one that the file was saved for. Under -seek
// it never is: the file is then meant for the cause that is sought, and two known causes may have
// the same message.
func (s simulation) wasSavedFor(f *saved.Failure, excused *trial.Outcome) bool {
	return s.Seek == "" && tell.SavedCause(s.Test, &excused.Result).Symptom == f.Cause.Symptom
}

// searchAround returns the first variation of f that fails the test, or nil, and its number.
func (s simulation) searchAround(path string, f *saved.Failure, replayed *trial.Outcome) (*trial.Outcome, int) {
	s.TB.Helper()
	near := search.Neighbourhood{Case: f.Case, Result: &replayed.Result, Test: s.Test, Executor: s.executor}
	wanted := search.VariationsFor(f.Rate)
	found, runs := near.Search(wanted, func(o *trial.Outcome) bool {
		return needsTwin(o) || o.Failure != nil && (!o.Excused(s.Seek) || s.Flags.Replay != "" && s.wasSavedFor(f, o))
	})
	if found != nil && needsTwin(found) {
		handOver(s.TB)
	}
	if found != nil {
		tell.Seed(s.TB.Output(), found)
	} else {
		s.TB.Logf("detsim: %s passes, and so do the %d variations of it that were run, of %d wanted", path, runs, wanted)
	}
	return found, runs
}

// tellFile describes the failure of a file. With -replay and -save it shrinks it too.
func (s simulation) tellFile(e *trial.Finding) string {
	text := tell.WithStory(s.Test, e)
	s.watch.Keep(e.Cause(), text)
	if s.Flags.Save != "" && s.Flags.Replay != "" {
		return s.explain(e, noInterim).Text
	}
	if e.Variation == 0 || !kernel.Shrinkable(e.Failure.Property) {
		return text
	}
	// A file of the variation alone replays at once, and can be debugged.
	files := tell.NewFiles(s.Test, e)
	files.SaveCase(unshrunk(e))
	return text + "\n" + files.Text() + "\nTo shrink it and save it anew, add " + flags.Shortest(flags.Save) +
		"=FILE to the first replay command; FILE may be the old file."
}

// drawReplay runs o's trial again, for the timeline of a file. The finding is nil for a pass.
func (s simulation) drawReplay(origin string, o *trial.Outcome, e *trial.Finding) {
	s.TB.Helper()
	tl, story := timeline.NewRecorder(), new(explain.Story)
	o = s.executor.Run(o.Trial, func(event kernel.Record) {
		tl.Record(event)
		story.Record(event)
	})
	if e != nil && e.Story != nil {
		story.Controls = e.Story.Controls
	}
	path, err := tell.DrawReplay(s.Test, origin, tl, story, o)
	if err != nil {
		s.TB.Errorf("detsim: cannot write the timeline: %v", err)
		return
	}
	s.TB.Logf("detsim: the timeline is %s", path)
}
