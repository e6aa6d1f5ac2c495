package simtest

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
)

// Context is cancelled just before the clean-ups of this run, or of this subtest.
func (t *T) Context() context.Context {
	if t.sub != nil {
		return t.sub.ctx
	}
	return t.env.Context()
}

// Cleanup has f called when this seed's function returns, or this subtest's, last
// in, first out. After a failure the hosts are already dead, and f ends at its first wait.
func (t *T) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

func (t *T) cleanUp() {
	if next := t.nextToCleanUp(); next != nil {
		last := len(next.cleanups) - 1
		f := next.cleanups[last]
		next.cleanups = next.cleanups[:last]
		defer t.cleanUp() // even if f ends with Goexit
		f()
	}
}

// nextToCleanUp puts first the subtests that the end of the run has cut off. It is
// nil if there are no more clean-ups.
func (t *T) nextToCleanUp() *T {
	for _, sub := range slices.Backward(t.running) {
		if next := sub.nextToCleanUp(); next != nil {
			return next
		}
	}
	if len(t.cleanups) == 0 {
		return nil
	}
	return t
}

// Helper marks the calling function as a helper: a line that it logs, or an assertion
// that fails in it, is attributed to its caller's line. A failure still shows its whole stack.
func (t *T) Helper() {
	var pc [1]uintptr
	runtime.Callers(2, pc[:])
	if !slices.Contains(t.helpers, pc[0]) {
		t.helpers = append(t.helpers, pc[0])
	}
}

func (t *T) helperNames() []string {
	var names []string
	for _, pc := range t.helpers {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		names = append(names, frame.Function)
	}
	return names
}

// Log adds a line to the run's events, which a failure or -v prints. Otherwise
// its arguments are not formatted, except on a host in native mode.
func (t *T) Log(args ...any) { t.logValues(args, func() string { return fmt.Sprintln(args...) }) }

// Logf is Log with a format.
func (t *T) Logf(format string, args ...any) {
	t.logValues(args, func() string { return fmt.Sprintf(format, args...) })
}

func (t *T) logValues(values []any, format func() string) {
	if t.logging() {
		t.kernel.Describe(func() { t.log(t.place() + format()) })
	} else if native.FormattingMayFillCache(values...) {
		t.kernel.Describe(func() { format() })
	}
}

// place is the file and line of the caller, outside any helper, as package testing shows them.
func (t *T) place() string {
	here := kernel.Failure{Stacks: []kernel.Stack{{State: "running", Frames: kernel.Callers()}}}
	if line := here.LineOutside(t.helperNames()); line != "" {
		return line + ": "
	}
	return ""
}

// Attr is a Log of the key and the value, which belong to this seed.
func (t *T) Attr(key, value string) { t.Logf("%s=%s", key, value) }

// Output returns a writer whose every write is a Log, but without a file and line.
func (t *T) Output() io.Writer { return output{t} }

type output struct{ t *T }

func (o output) Write(p []byte) (int, error) {
	if o.t.logging() {
		o.t.log(string(p))
	}
	return len(p), nil
}

func (t *T) logging() bool {
	return t.kernel.Recording() || t.verbose || t.recorded && t.kernel.Stopped()
}

func (t *T) log(text string) {
	text = strings.TrimSuffix(text, "\n")
	if t.verbose {
		t.outcome.Logs = append(t.outcome.Logs, text)
	}
	switch e := t.event(kernel.KindLog, 0); {
	case t.kernel.Failed() && (!t.kernel.CallerIsDead() || e.Host == t.boot.Host.ID):
		t.addAfterword(text)
	case !t.kernel.CallerIsDead():
		t.kernel.Note(e, text)
	}
}

// maxAfterword bounds the lines and errors that a failure's message gains.
const maxAfterword = 20

func (t *T) addAfterword(text string) {
	if t.recorded && len(t.afterword) < maxAfterword {
		t.afterword = append(t.afterword, strings.Trim(text, "\n"))
	}
}

// Fail fails the run, which stops when the calling task next waits.
func (t *T) Fail() {
	if !t.Failed() {
		t.fail("the test called Fail")
	}
}

// Error is Fail with a message.
func (t *T) Error(args ...any) { t.fail(fmt.Sprintln(args...)) }

// Errorf is Fail with a formatted message.
func (t *T) Errorf(format string, args ...any) { t.fail(fmt.Sprintf(format, args...)) }

// FailNow fails the run, and ends the calling task.
func (t *T) FailNow() {
	if !t.Failed() {
		t.fail("the test called FailNow")
	}
	t.exit()
}

// Fatal is FailNow with a message.
func (t *T) Fatal(args ...any) {
	t.Error(args...)
	t.exit()
}

// Fatalf is FailNow with a formatted message.
func (t *T) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	t.exit()
}

// Failed reports whether this run has failed or, for a subtest, whether it did so
// during that subtest.
func (t *T) Failed() bool {
	if s := t.sub; s != nil && (s.late || s.ended) {
		return s.failed
	}
	return t.kernel.Failed()
}

// testifyTrace matches a stack that would repeat ours, with the simulator's frames.
var testifyTrace = regexp.MustCompile(`\tError Trace:\t.*\n(\t +\t.*\n)*`)

// fail fails the run, unless the caller's host is dead: on a real machine, its deferred calls would
// not have run.
func (t *T) fail(message string) {
	message = testifyTrace.ReplaceAllString(message, "")
	switch {
	case t.kernel.CallerIsDead():
	case t.kernel.Failed():
		for ; t.sub != nil; t = t.sub.parent {
			t.sub.failed = true
		}
		t.addAfterword(message)
	default:
		t.blameSubtest()
		t.kernel.FailHere(kernel.PropertyAssertion, message)
	}
}

// SkipNow ends this run, or this subtest, without failing it. If every run is
// skipped, so is the test.
func (t *T) SkipNow() { t.skip("") }

// Skip is SkipNow with a reason.
func (t *T) Skip(args ...any) { t.skip(strings.TrimSuffix(fmt.Sprintln(args...), "\n")) }

// Skipf is SkipNow with a formatted reason.
func (t *T) Skipf(format string, args ...any) { t.Skip(fmt.Sprintf(format, args...)) }

func (t *T) skip(reason string) {
	t.endIfDead()
	if t.sub != nil {
		t.sub.skipped = true
		t.announce("--- SKIP ", " "+reason)
	} else {
		t.outcome.Skipped, t.outcome.Skip = true, reason
		t.kernel.Stop()
	}
	t.exit()
}

// Skipped reports whether this run, or this subtest, was skipped.
func (t *T) Skipped() bool {
	if t.sub != nil {
		return t.sub.skipped
	}
	return t.outcome.Skipped
}
