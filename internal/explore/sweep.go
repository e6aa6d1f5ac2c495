package explore

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/process"
	"github.com/dst/dst/internal/explore/search"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/sweep"
	"github.com/dst/dst/internal/explore/tell"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
)

// sweep runs the seeds that the options and flags ask for, and fails the test
// if any fails.
func (s simulation) sweep() {
	s.TB.Helper()
	f := &s.Flags
	count := s.Seeds
	if f.Budget > 0 {
		count = f.Seeds
	}
	result := &report.Sweep{Test: s.TB.Name(), Call: s.Call, Plan: f.Shard.Plan(s.FirstSeed, count)}
	if f.Budget > 0 || f.Report != "" {
		s.DefeatCache()
	}
	ctx := context.Background()
	if s.Survey != nil {
		ctx = s.Survey.Context
	}
	if f.Report != "" {
		if binary.interrupted.Load() {
			s.TB.Fatal("detsim: ", sweep.Interrupted)
		}
		if err := report.Prepare(f.Report); err != nil {
			s.TB.Fatal("detsim: cannot write the report: ", err)
		}
		s.checkpoint(*result) // Otherwise a crash would leave an earlier sweep's result in the report.
		var stop func() bool
		ctx, stop = process.TestContext(ctx)
		defer stop()
	}

	limits := s.Limits()
	run, here := s.sweepHere, s.LocalWorkers() >= f.Workers || s.Benchmark
	if s.Survey != nil {
		here = count == 1 && f.HasSeed // where a debugger can see it
	}
	if !here {
		run = s.sweepInWorkers
	}
	skip := run(ctx, result, limits)
	if ctx.Err() != nil {
		binary.interrupted.Store(true)
		result.Stopped = sweep.Interrupted
	} else if limits.CutShort && time.Now().After(limits.Seeds) && result.Seeds < sweep.Seeds(result.Plan).Count {
		if f.Budget == 0 {
			result.Stopped = "go test's timeout was near"
		}
		s.TB.Logf("detsim: stopped before go test's timeout; pass a longer -timeout, or -timeout=0")
	}
	if s.Survey != nil {
		skip = s.Survey.Judge(result, skip, reruns{s})
		if result.Failed == 0 {
			_ = os.RemoveAll(s.Folder) // The judge may have excused failures that were already saved.
		}
	}
	s.conclude(result, skip)
}

// goesOn reports whether seeds still run once one has failed.
func (s simulation) goesOn() bool { return s.Flags.Report != "" || s.KeepGoing || s.Survey != nil }

// checkpoint writes the report so far, as it should read if the process dies next.
func (s simulation) checkpoint(sofar report.Sweep) {
	sofar.Stopped = "the test's process ended"
	if s.Flags.Report != "" && s.Identify(&sofar) == nil {
		_ = report.Save(s.Flags.Report, &sofar) // conclude reports a directory that cannot be written
	}
}

// conclude gives the test its verdict.
func (s simulation) conclude(result *report.Sweep, skip string) {
	s.TB.Helper()
	f := &s.Flags
	for _, line := range result.Counts()[:len(result.Known)] {
		s.TB.Log("detsim:", line)
	}
	if s.Seek != "" && len(result.Sought(s.Seek)) == 0 {
		s.TB.Logf("detsim: no run met %s in %s", s.Seek, report.Counted(result.Seeds, "seed"))
	}
	for _, c := range result.ByFirstSeed() {
		if !s.goesOn() && s.Seek == "" {
			s.TB.Fatal(c.Example.Text)
		}
		s.TB.Errorf("%s\n%s", c.Heading(), c.Example.Text)
	}
	if result.Stopped != "" {
		s.TB.Errorf("detsim: stopped early, %s", result.Stopped)
	}
	// One seed that is being replayed need not show all that the test can.
	replaying := f.HasSeed && f.Seeds == 0 && f.Budget == 0
	var untested []string
	if !replaying && !s.Benchmark {
		untested = result.Untested()
	}
	for _, reason := range untested {
		s.TB.Error("detsim:", reason)
	}
	if len(f.Settings) > 0 && s.Survey == nil {
		noteFlagged(s.TB, result, replaying)
	}
	if f.Budget > 0 || f.Report != "" {
		s.TB.Logf("detsim: %s", result.Headline())
	}
	if f.Report != "" {
		err := s.Identify(result)
		if err == nil {
			err = report.Save(f.Report, result)
		}
		if err != nil {
			s.TB.Fatal("detsim: cannot write the report: ", err)
		}
		s.TB.Logf("detsim: the report is %s", report.PagePath(f.Report))
	}
	switch {
	case result.Failed > 0 || result.Stopped != "" || len(untested) > 0:
		s.TB.FailNow()
	case result.Seeds == 0:
		s.TB.Skip("detsim: no seed falls to this shard")
	case result.Skipped == result.Seeds:
		s.TB.Skip(skip)
	}
}

// sweepHere runs the seeds from this process, and then explains their failures.
func (s simulation) sweepHere(ctx context.Context, result *report.Sweep, l spec.Limits) (skip string) {
	s.TB.Helper()
	seeds, goOn := sweep.Seeds(result.Plan), s.Flags.Report != "" || s.KeepGoing
	start, cpu, causes := time.Now(), kernel.CPUTime(), 0
	found := s.searchHere(ctx, seeds, l.Seeds, func(sofar *search.Findings) bool {
		if goOn && len(sofar.Causes) > causes && causes < sweep.MaxExplained {
			causes = len(sofar.Causes)
			partial := *result
			partial.Tally = sofar.Complete()
			ran, _ := seeds.Cut(sofar.Seeds)
			partial.Ran = report.Ranges{ran}
			s.checkpoint(partial)
		}
		return goOn || sofar.First == nil
	})
	result.Busy, result.CPU = time.Since(start)*time.Duration(s.LocalWorkers()), kernel.CPUTime()-cpu
	result.Tally = found.Tally
	if goOn || s.Seek != "" || found.Evidence[report.Countable] != nil {
		result.Tally = found.Complete()
	}
	if found.Stopped != "" && (goOn || s.Seek != "") {
		result.Stopped = found.Stopped + "; detsim sweep would go on"
	}
	s.writeEvents(found.Last)
	if goOn {
		s.explainAll(ctx, result, found, l.Explanations)
	} else if found.First != nil {
		result.Sought(s.Seek)[0].Example = s.explain(found.First, noInterim)
	}
	return found.Skip
}

// explainAll explains the lowest seed of each cause. It starts none after until, unless that is zero.
func (s simulation) explainAll(ctx context.Context, result *report.Sweep, found *search.Findings, until time.Time) {
	causes := result.Sought(s.Seek)
	if s.Flags.Report == "" {
		s = s.with(func(t *spec.Test) { t.Flags.Shrink /= time.Duration(max(len(causes), 1)) })
	}
	for _, c := range causes[:min(len(causes), sweep.MaxExplained)] {
		if ctx.Err() != nil || !until.IsZero() && time.Now().After(until) {
			return
		}
		c.Example = s.explain(found.Of(c), func(x report.Example) {
			// The first account names the saved file, which later ones only improve.
			if c.Example.Files == nil {
				c.Example = x
				s.checkpoint(*result)
			}
		})
		s.checkpoint(*result)
	}
}

// sweepInWorkers has worker processes run the seeds and explain their failures.
func (s simulation) sweepInWorkers(ctx context.Context, result *report.Sweep, l spec.Limits) (skip string) {
	s.TB.Helper()
	program := s.Program()
	program.Follow = s.watch.Follow
	if s.Flags.ShrinkRuns == 0 {
		program.Flags = append(program.Flags, flags.Full(flags.Shrink, l.Shrink.String()))
	}
	job := sweep.NewJob(program, s.Hello(*result))
	pool := sweep.Pool{
		Jobs: []*sweep.Job{job}, Workers: s.Flags.Workers,
		Deadline: l.Seeds, ExplainBy: l.Explanations, StopAtFailure: !s.goesOn(), Shrinking: tell.Progress,
	}
	if s.Survey != nil {
		pool.Enough = s.surveyed()
	}
	pool.Found = func(j *sweep.Job) {
		if len(j.Sweep.Causes) <= sweep.MaxExplained {
			for _, c := range j.Sweep.Causes {
				s.watch.Keep(c.Key(), c.Example.Text)
			}
			s.checkpoint(*j.Sweep)
		}
	}
	if s.Verbose {
		pool.Log = func(text string) { _, _ = io.WriteString(s.TB.Output(), text) }
	}
	if err := pool.Run(ctx); err != nil {
		s.TB.Error("detsim: ", err)
	}
	*result = *job.Sweep
	if causes := result.ByFirstSeed(); len(causes) > 0 {
		if !kernel.EndsProcess(causes[0].Property) {
			s.writeEvents(&trial.Outcome{Trial: s.Trial(causes[0].Seeds[0])})
		}
	} else if ran := result.Ran; len(ran) > 0 {
		last := ran[len(ran)-1]
		s.writeEvents(&trial.Outcome{Trial: s.Trial(last.Seed(last.Count - 1))})
	}
	return job.Skip
}
