// Package tell turns a failure into what its user gets: a text with the command that
// replays it, and files. Package explain supplies the wording of the run itself.
package tell

import (
	"fmt"
	"io"
	"strconv"

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/explore/worker"
)

// Failure describes a failure as it was found. The text in more comes before the footnotes.
func Failure(t *spec.Test, e *trial.Finding, more string) string {
	seed := strconv.FormatUint(e.Seed, 10)
	run, replay := "seed "+seed, t.Command(flags.Seed, seed)
	if e.File != "" {
		run, replay = e.File, t.Command(flags.Replay, e.File)
	}
	text := explain.Failure(run, replay, &e.Result, e.Last)
	if e.Variation > 0 {
		text += fmt.Sprintf("\nnote:     the file's own run no longer fails as it did; this is variation %d of it", e.Variation)
	}
	return text + more + explain.Footnotes(&e.Result)
}

// WithStory is Failure for one that will not be shrunk, and so get no other story.
func WithStory(t *spec.Test, e *trial.Finding) string {
	if e.Story == nil {
		return Failure(t, e, "")
	}
	return Failure(t, e, "\n"+e.Story.Text("what led to it:", &e.Result))
}

// Example is Failure in the form that reports hold.
func Example(t *spec.Test, e *trial.Finding) report.Example {
	x := report.Example{Seed: e.Seed, Time: e.Failure.Time, Message: e.Failure.Message, Replay: t.ReplayPrefix() + strconv.FormatUint(e.Seed, 10)}
	if e.Excused(t.Seek) {
		x.Replay += " " + explain.ShellLine([]string{flags.Shortest(flags.Seek) + "=" + e.Failure.Known})
	} else {
		x.Text = Failure(t, e, "")
	}
	return x
}

// Seed writes what -v shows of a run. Give it a test's Output, since Log would put the
// simulator's own file and line before each line.
func Seed(w io.Writer, o *trial.Outcome) {
	if !o.Verbose || o.Skip == trial.NeedsNative {
		return
	}
	for _, line := range o.Logs {
		_, _ = fmt.Fprintln(w, line)
	}
	_, _ = fmt.Fprintf(w, "seed %d: digest %016x, %d events, %s\n", o.Seed, o.Digest, o.Events, eventlog.Seconds(o.Time))
}

// Progress shows a line at once, since a test's log is held back until the test ends.
func Progress(line string) {
	if worker.IsWorker() {
		_ = worker.Send(worker.Message{Progress: line}) // sending the reply reports a broken pipe
	} else {
		_, _ = fmt.Fprintln(testbin.Stderr, "detsim:", line)
	}
}
