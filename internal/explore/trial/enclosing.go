package trial

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/sim/kernel"
)

// enclosingLines bounds what a failure repeats of the enclosing test's log.
const enclosingLines = 60

// enclosing watches the Go test around a simulation. A run may report to that
// test, or to one of its parents, instead of to its own T: a testify suite always
// does. In a worker process nobody else would notice.
type enclosing struct {
	tb testing.TB
	// tests is tb's own state and its parents', innermost first. Package testing
	// shows neither parents nor logs, so they are read by reflection. If a release
	// of Go moves them, this is empty, and only tb.Failed is watched.
	tests []testState
}

type testState struct {
	mu     *sync.RWMutex
	failed *bool
	output *[]byte // empty under -v, which prints at once
}

func watchEnclosing(tb testing.TB, inWorker bool) enclosing {
	e := enclosing{tb: tb}
	for test := testbin.StateOf(tb); test.IsValid(); test = testbin.Follow(test, "parent") {
		s := testState{testbin.Field[sync.RWMutex](test, "mu"), testbin.Field[bool](test, "failed"), testbin.Field[[]byte](test, "output")}
		level, parallel := testbin.Field[int](test, "level"), testbin.Field[bool](test, "isParallel")
		if s.mu == nil || s.failed == nil || s.output == nil || level == nil || parallel == nil || *level == 0 {
			break
		}
		e.tests = append(e.tests, s)
		// A parallel test's parent may fail at any time because of a sibling, so it is not watched.
		// A worker runs no siblings.
		if *parallel && !inWorker {
			break
		}
	}
	return e
}

// snapshot is how the enclosing tests stand at one time.
type snapshot struct {
	failedTests     int
	logged          []int // by each test, in bytes
	failed, skipped bool
}

func (e enclosing) snapshot() snapshot {
	var s snapshot
	for _, t := range e.tests {
		t.mu.RLock()
		s.logged = append(s.logged, len(*t.output))
		if *t.failed {
			s.failedTests++
		}
		t.mu.RUnlock()
	}
	// Last, because Failed itself fails the test if there has been a data race.
	s.failed, s.skipped = e.tb.Failed(), e.tb.Skipped()
	return s
}

// judge fails the run that began at before, if it has failed or skipped a test.
func (e enclosing) judge(o *Outcome, before snapshot) {
	after, own := e.snapshot(), o.Failure
	var f *kernel.Failure
	switch {
	case o.EndsProcess():
		return
	case after.failedTests > before.failedTests, after.failed && !before.failed && own == nil:
		f = EnclosingFailure("the run failed the *testing.T around it:", cmp.Or(e.logSince(before), "(see that test's own output)"))
		if own != nil && own.Property != kernel.PropertyGoexit {
			f.Message, f.Stacks = f.Message+"\nIt also failed "+own.Property+": "+own.Message, own.Stacks
		}
	case after.skipped && !before.skipped && own == nil:
		f = &kernel.Failure{Property: kernel.PropertyGoexit, Message: "a task skipped the *testing.T around the run; to skip a run, use its *simtest.T"}
	default:
		return
	}
	f.Time, f.Event = o.Time, o.Events
	o.Failure, o.Suspect = f, true
}

func (e enclosing) logSince(before snapshot) string {
	var lines []string
	for i, t := range e.tests {
		t.mu.RLock()
		text := string((*t.output)[min(before.logged[i], len(*t.output)):])
		t.mu.RUnlock()
		for line := range strings.Lines(text) {
			lines = append(lines, strings.TrimPrefix(line, "    "))
		}
	}
	return strings.TrimSpace(strings.Join(lines[max(0, len(lines)-enclosingLines):], ""))
}

// testLogLine is how package testing begins a message. Testify's hold a trace.
var (
	testLogLine = regexp.MustCompile(`(?m)^\s*(\S+\.go:\d+): `)
	testifyLine = regexp.MustCompile(`(?m)^\s*(\S+\.go:\d+): \s*Error Trace:`)
)

// EnclosingFailure tells a failure of the Go test around a run, by what it printed.
func EnclosingFailure(summary, output string) *kernel.Failure {
	f := &kernel.Failure{Property: kernel.PropertyEnclosing, Message: strings.TrimSpace(summary + "\n" + output)}
	for _, line := range []*regexp.Regexp{testLogLine, testifyLine} {
		if match := line.FindStringSubmatch(output); match != nil {
			f.Place = match[1]
		}
	}
	return f
}
