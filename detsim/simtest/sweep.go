package simtest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/sweep"
)

// interrupted keeps later tests from sweeping on after Ctrl-C.
var interrupted atomic.Bool

// sweep runs the seeds that the options and flags ask for, and fails the test
// if any fails.
func (s *simulation) sweep() {
	s.tb.Helper()
	f := &s.flags
	count := s.seeds
	if f.budget > 0 {
		count = f.seeds
	}
	result := &report.Sweep{Test: s.tb.Name(), Call: s.call, Plan: f.shard.Plan(s.firstSeed, count)}
	if f.budget > 0 || f.report != "" {
		if err := defeatTestCache(); err != nil {
			s.tb.Logf("detsim: pass -count=1, or the go command may cache this run: %v", err)
		}
	}
	ctx := context.Background()
	if f.report != "" {
		if interrupted.Load() {
			s.tb.Fatal("detsim: ", sweep.Interrupted)
		}
		if err := report.Prepare(f.report); err != nil {
			s.tb.Fatal("detsim: cannot write the report: ", err)
		}
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		defer context.AfterFunc(ctx, stop)() // a second Ctrl-C kills
	}

	limits := s.limits()
	run, here := s.sweepHere, s.localWorkers() >= f.workers || s.benchmark
	if noteSweep(here); !here {
		run = s.sweepInWorkers
	}
	skip := run(ctx, result, limits)
	if ctx.Err() != nil {
		interrupted.Store(true)
		result.Stopped = sweep.Interrupted
	} else if limits.cutShort && time.Now().After(limits.seeds) && result.Seeds < sweep.Seeds(result.Plan).Count {
		if f.budget == 0 {
			result.Stopped = "go test's timeout was near"
		}
		s.tb.Logf("detsim: stopped before go test's timeout; pass a longer -timeout, or -timeout=0")
	}
	if err := unusedSetting(f.settings); err != nil {
		s.tb.Logf("detsim: %v", err)
	}
	s.conclude(result, skip)
}

func (s *simulation) conclude(result *report.Sweep, skip string) {
	s.tb.Helper()
	f := &s.flags
	for _, c := range result.ByFirstSeed() {
		if f.report == "" {
			s.tb.Fatal(c.Example.Text)
		}
		s.tb.Errorf("%s\n%s", c.Heading(), c.Example.Text)
	}
	if result.Stopped != "" {
		s.tb.Errorf("detsim: stopped early, %s", result.Stopped)
	}
	if f.budget > 0 || f.report != "" {
		s.tb.Logf("detsim: %s", result.Headline())
	}
	if f.report != "" {
		err := s.identify(result)
		if err == nil {
			err = report.Save(f.report, result)
		}
		if err != nil {
			s.tb.Fatal("detsim: cannot write the report: ", err)
		}
		s.tb.Logf("detsim: the report is %s", report.PagePath(f.report))
	}
	switch {
	case result.Failed > 0 || result.Stopped != "":
		s.tb.FailNow()
	case result.Seeds == 0:
		s.tb.Skip("detsim: no seed falls to this shard")
	case result.Skipped == result.Seeds:
		s.tb.Skip(skip)
	}
}

// limits are the real times after which a sweep starts nothing. Zero is none.
type limits struct {
	seeds, explanations time.Time
	shrink              time.Duration
	// cutShort says that go test's timeout set the limit on seeds.
	cutShort bool
}

// limits leaves time before go test's timeout to shrink a failure, to write the
// report, and for the tests that follow.
func (s *simulation) limits() limits {
	l := limits{shrink: s.flags.shrink}
	if s.flags.budget > 0 {
		l.seeds = time.Now().Add(s.flags.budget)
	}
	test, ok := s.tb.(interface{ Deadline() (time.Time, bool) })
	if !ok {
		return l
	}
	timeout, ok := test.Deadline()
	if !ok {
		return l
	}
	left := max(0, time.Until(timeout))
	l.shrink = min(l.shrink, left/8)
	reserve := min(left/4, l.shrink+20*time.Second)
	l.explanations = timeout.Add(-l.shrink - min(reserve/4, 5*time.Second))
	if last := timeout.Add(-reserve); s.flags.budget > 0 && last.Before(l.seeds) || s.flags.budget == 0 && s.flags.report != "" {
		l.seeds, l.cutShort = last, true
	}
	return l
}

func (s *simulation) sweepHere(ctx context.Context, result *report.Sweep, l limits) (skip string) {
	s.tb.Helper()
	start, workers, goOn := time.Now(), s.localWorkers(), s.flags.report != ""
	found := s.search(ctx, query{seeds: sweep.Seeds(result.Plan), workers: workers, until: l.seeds, goOn: goOn, log: s.tb.Log})
	result.Busy = time.Since(start) * time.Duration(workers)
	if result.Tally = found.Tally; goOn {
		result.Tally = s.tally(found)
	}
	if found.spent && goOn {
		result.Stopped = "a run is stuck in the test's process, which detsim sweep would survive"
	} else {
		s.writeEventsOf(found.last)
	}
	for i, c := range result.ByFirstSeed() {
		if !goOn {
			c.Example = s.explain(found.failed)
			break
		}
		if i < sweep.MaxExplained && !found.spent && ctx.Err() == nil && (l.explanations.IsZero() || time.Now().Before(l.explanations)) {
			c.Example = s.explain(found.examples[c])
		}
	}
	return found.skip
}

func (s *simulation) sweepInWorkers(ctx context.Context, result *report.Sweep, l limits) (skip string) {
	s.tb.Helper()
	program := s.program()
	program.Flags = append(program.Flags, fmt.Sprintf("-%sshrink=%v", flagPrefix, l.shrink))
	job := sweep.NewJob(program, sweep.Hello{Sweep: *result, Replay: s.replayPrefix()})
	pool := sweep.Pool{
		Jobs: []*sweep.Job{job}, Workers: s.flags.workers,
		Deadline: l.seeds, ExplainBy: l.explanations, StopAtFailure: s.flags.report == "",
	}
	if s.verbose {
		pool.Log = func(line string) { s.tb.Log(line) }
	}
	if err := pool.Run(ctx); err != nil {
		s.tb.Error("detsim: ", err)
	}
	*result = *job.Sweep
	if causes := result.ByFirstSeed(); len(causes) > 0 {
		if !fatal(causes[0].Property) {
			s.writeEvents(&outcome{trial: s.trialOf(causes[0].Seeds[0])})
		}
	} else if ran := result.Ran; len(ran) > 0 {
		last := ran[len(ran)-1]
		s.writeEvents(&outcome{trial: s.trialOf(last.Seed(last.Count - 1))})
	}
	return job.Skip
}

func (s *simulation) writeEventsOf(o *outcome) {
	s.tb.Helper()
	if o != nil && (o.Failure == nil || !fatal(o.Failure.Property)) {
		s.writeEvents(o)
	}
}

// identify fills in what tells a sweep from those of other packages and builds.
func (s *simulation) identify(result *report.Sweep) error {
	if info, ok := debug.ReadBuildInfo(); ok {
		result.Package = strings.TrimSuffix(info.Path, ".test")
	}
	id, err := buildID()
	result.Build = report.Build{ID: id, Mode: mode(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	result.Flags = s.shapingFlags()
	return err
}

// buildID is a digest of the test binary.
var buildID = sync.OnceValues(func() (string, error) {
	file, err := os.Open(executable)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%.8x", hash.Sum(nil)), err
})
