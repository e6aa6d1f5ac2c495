// Package spec settles what a simulation is asked to do, from the options of its test
// and from the flags: which seeds, which faults, which known causes, and for how long.
package spec

import (
	"cmp"
	"crypto/rand"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/native"
)

// Test is one simulation as its Go test and the flags ask for it. It does not change once
// seeds are running: a part of the work that needs other values takes a copy.
type Test struct {
	TB testing.TB
	Options
	Flags flags.Values
	// Call counts the simulations that the Go test started before this one.
	Call int
	// Benchmark turns off second runs, which would be timed too.
	Benchmark bool
	Verbose   bool
	// Seek is the known cause to find, or "" to find any that is not known.
	Seek string
	// Folder takes the files of the failures if no flag names a place for them. It is in the
	// temporary directory, is made only for a failure, and stays there for the user to read.
	Folder string
}

// New fails tb if the options or the flags make no sense.
func New(tb testing.TB, options Options, call int) *Test {
	tb.Helper()
	given, err := flags.Read()
	if err := cmp.Or(err, options.validate()); err != nil {
		tb.Fatalf("detsim: %v", err)
	}
	t := &Test{TB: tb, Options: options, Flags: given, Call: call}
	t.Folder = filepath.Join(os.TempDir(), "detsim-failed-"+strings.ToLower(rand.Text()[:10]))
	_, t.Benchmark = tb.(*testing.B)
	t.Buggify.Allow = t.Allows
	return t
}

// FollowFlags lets the flags override the options.
func (t *Test) FollowFlags() {
	t.TB.Helper()
	f := &t.Flags
	if t.Exhaustive && (f.Seeds > 0 || f.Budget > 0) {
		f.HasSeed, f.Random, f.Seeds, f.Budget = false, false, 0, 0
	}
	t.Verbose = testing.Verbose() && !t.Benchmark && (t.Survey == nil || f.HasSeed)
	if f.HasSeed {
		t.FirstSeed, t.Seeds = f.Seed, 1
	}
	if f.Seeds > 0 {
		t.Seeds = f.Seeds
	}
	if f.Budget > 0 && t.Survey != nil {
		f.Budget = t.Survey.Share(f.Budget)
	}
	t.followSeek()
	t.Leaks = t.Leaks || f.Leaks
	if !f.Buggify {
		t.Buggify.Runs = 0
	}
	t.FollowSet()
	if f.Random {
		t.TB.Logf("detsim: random seed %d", f.Seed)
		t.DefeatCache()
	}
}

// FollowSet lets the flag -set override the options.
func (t *Test) FollowSet() {
	for _, pair := range t.Flags.Settings {
		t.Settings[pair[0]] = pair[1]
	}
}

// DefeatCache keeps the go command from caching the result of this run.
func (t *Test) DefeatCache() {
	t.TB.Helper()
	if err := testbin.DefeatCache(); err != nil {
		t.TB.Logf("detsim: pass -count=1, or the go command may cache this run: %v", err)
	}
}

// Trial is the run of one seed.
func (t *Test) Trial(seed uint64) trial.Trial {
	return trial.Trial{Seed: seed, Fixed: t.Settings, Leaks: t.Leaks, Verbose: t.Verbose}
}

// TrialOf is the run that a case describes.
func (t *Test) TrialOf(c saved.Case) trial.Trial { return t.Trial(c.Seed).Following(c) }

// WantsFresh reports whether each run is to have a new process.
func (t *Test) WantsFresh() bool { return (t.Fresh || t.Flags.Fresh) && !t.Benchmark }

// LocalWorkers is how many seeds one process can have under way at once.
func (t *Test) LocalWorkers() int {
	if native.Enabled() && !t.WantsFresh() {
		return 1
	}
	return t.Flags.Workers
}

// Command runs this test alone, with one more flag and all that shaped its runs.
func (t *Test) Command(name, value string) string {
	switch {
	case name != flags.Replay:
	case t.Survey != nil: // "detsim explore" reads paths from where it is run
		value = testbin.Portable(value, testbin.ModuleRoot())
	default:
		value = testbin.Portable(value, testbin.Dir)
	}
	return t.commandWith(append([]string{flags.Shortest(name) + "=" + value}, t.Flags.Shaping()...))
}

func (t *Test) commandWith(words []string) string {
	if t.Survey != nil {
		return t.Survey.Command(t.TB.Name(), words...)
	}
	return explain.Command(t.TB.Name(), words...)
}

// Hello introduces the simulation, with its result so far, to whatever hands out its seeds.
func (t *Test) Hello(result report.Sweep) worker.Hello {
	return worker.Hello{Sweep: result, Replay: t.ReplayPrefix(), Seek: t.Seek, Folder: t.Folder}
}

// ReplayPrefix is a replay command without the seed at its end.
func (t *Test) ReplayPrefix() string {
	return t.commandWith(t.Flags.Shaping()) + " " + flags.Shortest(flags.Seed) + "="
}

// Program is this test binary, as it was started, for workers to be copies of.
func (t *Test) Program() *worker.Program {
	t.DefeatCache() // The go command cannot see which files and variables other processes read.
	return &worker.Program{
		Path: testbin.Executable, Dir: testbin.Dir, Flags: testbin.Flags(), Args: append([]string{"--"}, flag.Args()...), Timeout: t.Flags.SeedTimeout,
	}
}

// Identify fills in what tells a sweep from those of other packages and builds.
func (t *Test) Identify(result *report.Sweep) (err error) {
	result.Package, result.Build, result.Flags = testbin.Package(), explain.Build(), t.Flags.Shaping()
	result.Build.ID, err = testbin.ID()
	return err
}
