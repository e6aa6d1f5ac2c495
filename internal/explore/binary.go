package explore

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/kept"
	"github.com/dst/dst/internal/explore/worker"
)

// binary is all that the simulations of one test binary share.
var binary binaryState

type binaryState struct {
	// hasMain says that the package's TestMain is ours, and will judge the tests at their end.
	hasMain atomic.Bool
	// replayed says that some test has run the file that -replay names.
	replayed atomic.Bool
	// interrupted keeps later tests from sweeping on after Ctrl-C.
	interrupted atomic.Bool
	// served says that this worker has served its simulation, and gone on with the test.
	served atomic.Bool

	flagged   flagged
	events    eventsFile
	histories sync.Map // a *history for each testing.TB that is running
}

// Tests runs a package's tests, for its TestMain.
type Tests struct{ M *testing.M }

// Run runs the tests, and returns the exit status. It fails them if no test took the file of
// -replay, a name in -set or a saved failure, since that would look like a pass.
func (t Tests) Run() int {
	binary.hasMain.Store(true)
	if status := t.M.Run(); status != 0 {
		return status
	}
	if err := unused(); err != nil {
		tellUnused(err)
		return 1
	}
	return 0
}

func unused() error {
	f, err := flags.Read()
	if err != nil || worker.IsWorker() || testbin.TwinFor != "" {
		return nil // each simulation has failed for the flags, or the parent will check
	}
	if f.Replay != "" && !binary.replayed.Load() {
		return fmt.Errorf("no test ran %s; check -run, the package, and the test named in the file", f.Replay)
	}
	if runsEverything(f) {
		err = kept.Judge()
	}
	return errors.Join(err, binary.flagged.unused())
}

func tellUnused(err error) { fmt.Printf("FAIL: detsim: %v\n", err) }

// runsEverything reports whether no flag leaves out any test or saved failure.
func runsEverything(f flags.Values) bool {
	run := testbin.Flag("run")
	return !f.HasSeed && f.Replay+f.Seek == "" && (run == "" || run == ".") && testbin.Flag("skip")+testbin.Flag("list")+testbin.Flag("fuzz") == ""
}

// watchOrphans arranges to report the saved failures that no test runs. When a top-level test ends,
// it reports those of its subtests. Those of a top-level test that no longer exists are reported by
// simtest.Main or, without that, by the first simulation.
func (s simulation) watchOrphans() {
	everything := runsEverything(s.Flags)
	if everything && !binary.hasMain.Load() {
		if err := kept.JudgeUndeclared(); err != nil {
			s.TB.Cleanup(func() { s.TB.Error("detsim:", err) })
		}
	}
	top := testbin.TopLevelTest(s.TB)
	// A survey runs the subtests inside its simulation, where they have no files of their own.
	if top == nil || s.Survey != nil || !everything && !twinRunsAllOf(top) {
		return
	}
	h := binary.historyOf(top)
	if first := h.addSimulated(s.TB.Name()); !first {
		return
	}
	top.Cleanup(func() {
		if top.Failed() || top.Skipped() {
			return
		}
		if err := kept.JudgeSubtests(top, h.simulated); err != nil {
			top.Error("detsim:", err)
		}
	})
}

func twinRunsAllOf(top *testing.T) bool {
	return testbin.TwinFor == top.Name() && !strings.Contains(testbin.Flag("run"), "/") && testbin.Flag("skip") == ""
}
