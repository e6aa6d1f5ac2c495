package explore

import (
	"slices"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/sweep"
	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// countingTime is how long a survey goes on after its first failure. By default, one
	// that has seen both failures and passes stops after countingCPU of processor time.
	countingTime, countingCPU = 3 * time.Second, 250 * time.Millisecond
	// enoughSkips keeps a test that always skips from using up its part of -budget.
	enoughSkips = 1000
	// By default, a test that has concurrency gets up to extraSeeds more, as far as all
	// its seeds fit in cheapTime of processor time.
	extraSeeds, cheapTime = 400, time.Second
)

// surveyed returns a function that reports whether a survey has run enough seeds.
func (s simulation) surveyed() func(*sweep.Job) bool {
	var failedAt time.Time
	var foundAfter time.Duration
	return func(j *sweep.Job) bool {
		sofar := j.Sweep
		s.Survey.Progress(sofar)
		if j.Variety.Fixed == sofar.Seeds {
			return true
		}
		if sofar.Failed == 0 {
			s.extend(j)
			return s.Flags.Budget > 0 && sofar.Skipped == sofar.Seeds && sofar.Seeds >= enoughSkips
		}
		if failedAt.IsZero() {
			failedAt, foundAfter = time.Now(), sofar.CPU
		}
		return time.Since(failedAt) > countingTime ||
			s.seedsByDefault() && sofar.Failed < sofar.Seeds && sofar.CPU > foundAfter+countingCPU ||
			slices.ContainsFunc(sofar.Causes, func(c *report.Cause) bool { return kernel.EndsProcess(c.Property) })
	}
}

func (s simulation) seedsByDefault() bool {
	return s.Flags.Seeds == 0 && s.Flags.Budget == 0 && !s.Flags.HasSeed
}

// extend gives more seeds to a cheap test that has concurrency, once it has passed the default
// number. The time for them is saved on the tests that no seed can change, which stop early.
func (s simulation) extend(j *sweep.Job) {
	sofar := j.Sweep
	if !s.seedsByDefault() || sofar.Seeds != s.Seeds || sofar.Plan.Count != s.Seeds || sofar.Skipped == sofar.Seeds || j.Variety.Concurrent == 0 {
		return
	}
	if affordable := sofar.Seeds * uint64(cheapTime) / uint64(max(sofar.CPU, 1)); affordable > sofar.Seeds {
		j.Extend(min(affordable-sofar.Seeds, extraSeeds))
	}
}

// reruns is a [spec.Reruns].
type reruns struct{ simulation }

func (s reruns) Replaying() bool { return s.Flags.HasSeed && s.Seeds == 1 }

func (s reruns) Here(seed uint64) { s.executor.Run(s.Trial(seed), nil) }

func (s reruns) Calmly(count uint64, enough func(*report.Sweep) bool) (*report.Sweep, error) {
	program := s.Program()
	program.Flags = append(program.Flags, flags.Full(flags.Buggify, "false"))
	job := sweep.NewJob(program, s.Hello(report.Sweep{Test: s.TB.Name(), Call: s.Call, Plan: report.Plan{First: s.FirstSeed, Count: count}}))
	pool := sweep.Pool{
		Jobs: []*sweep.Job{job}, Workers: s.Flags.Workers, ExplainBy: time.Now(),
		Enough: func(j *sweep.Job) bool { return enough(j.Sweep) },
	}
	err := pool.Run(s.Survey.Context)
	return job.Sweep, err
}
