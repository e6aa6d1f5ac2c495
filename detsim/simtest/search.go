package simtest

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
)

// query is a search to make in this process.
type query struct {
	seeds   report.Range
	workers int
	// until, if not zero, is when the last seed starts. The first always does.
	until time.Time
	// goOn keeps a failure from ending the search.
	goOn bool
	// earlier counts the seeds that this process has searched before.
	earlier uint64
	log     func(...any)
}

// search runs seeds in order, so those that ran are the first of q.seeds.
func (s *simulation) search(ctx context.Context, q query) *findings {
	s.tb.Helper()
	found := &findings{}
	var (
		mu      sync.Mutex
		next    uint64
		workers sync.WaitGroup
	)
	more := func() bool {
		return next < q.seeds.Count && (q.goOn || found.failed == nil) && !found.spent && ctx.Err() == nil &&
			(next == 0 || q.until.IsZero() || time.Now().Before(q.until))
	}
	work := func() {
		s.tb.Helper()
		mu.Lock()
		defer mu.Unlock()
		for more() {
			nth := next
			next++
			mu.Unlock()
			o, failed := s.try(q.seeds.Seed(nth), q.earlier+nth)
			mu.Lock()
			s.logSeedTo(q.log, o)
			found.add(o, failed)
			if len(s.flags.settings) > 0 {
				noteSettings(o.Settings)
			}
			if failed != nil {
				s.addFailure(found, failed)
			}
		}
	}
	for range q.workers - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	ran, _ := q.seeds.Cut(next)
	found.Ran = found.Ran.Union(report.Ranges{ran})
	return found
}

// localWorkers is how many seeds this process can run at once.
func (s *simulation) localWorkers() int {
	if native.Enabled() && !s.wantsFresh() {
		return 1
	}
	return s.flags.workers
}

// ballast is never touched. Seeds leave so little alive that the collector would
// otherwise run every few of them, at a cost of about a sixth of a search.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 8<<20) })

// try runs the nth seed of this process, and runs it again if it fails or is in
// the sample.
func (s *simulation) try(seed, nth uint64) (*outcome, *explained) {
	if nth == sampleEvery {
		ballast()
	}
	var trace *eventlog.Trace
	var record func(kernel.Record)
	if nth == 0 && !s.benchmark {
		// State left in globals shows only between the very first run and
		// the others, so that one is recorded.
		trace = &eventlog.Trace{Head: firstRunEvents}
		record = trace.Record
	}
	o := s.run(s.trialOf(seed), record)
	switch {
	case o.Failure != nil && (fatal(o.Failure.Property) || o.Failure.Property == kernel.PropertyGoexit):
		return o, &explained{outcome: o}
	case o.Failure == nil && (s.benchmark || nth%sampleEvery != 0):
		return o, nil
	}
	return o, s.confirm(o, trace)
}

func (s *simulation) logSeed(o *outcome) {
	s.tb.Helper()
	s.logSeedTo(s.tb.Log, o)
}

func (s *simulation) logSeedTo(log func(...any), o *outcome) {
	if !s.verbose {
		return
	}
	s.tb.Helper()
	for _, line := range o.logs {
		log(line)
	}
	log(fmt.Sprintf("seed %d: digest %016x, %d events, %s", o.seed, o.Digest, o.Events, eventlog.Seconds(o.Time)))
}
