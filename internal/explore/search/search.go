// Package search chooses the runs of one process: seeds in order, and the variations of a
// saved failure. It has the runs that fail confirmed, and counts what all have shown.
package search

import (
	"context"
	"sync"
	"time"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// sampleEvery is how often a passing seed is run a second time.
	sampleEvery = 64
	// firstRunEvents are kept of a test's first run, in case it differs from its second.
	firstRunEvents = 1 << 14
)

// Searcher runs the seeds of one simulation, in one search or in several.
type Searcher struct {
	Test      *spec.Test
	Confirmer trial.Confirmer
	// Alone runs a trial in a new process, away from the other seeds.
	Alone trial.Executor
	// Example describes a failure for a report.
	Example func(*trial.Finding) report.Example

	searched uint64   // seeds, in earlier searches
	excused  sync.Map // the known causes that have been confirmed
}

// Query is one search.
type Query struct {
	Seeds   report.Range
	Workers int
	// Until, if not zero, is when the last seed starts. The first always does.
	Until time.Time
	// Each is called after each seed, one call at a time, with the findings so far. The
	// search starts no more seeds once it has returned false.
	Each func(*trial.Outcome, *Findings) (goOn bool)
}

// Search runs seeds in order, so those that ran are the first of q.Seeds.
func (s *Searcher) Search(ctx context.Context, q Query) *Findings {
	found := &Findings{searcher: s, examples: map[*report.Cause]*trial.Finding{}}
	var (
		mu      sync.Mutex
		next    uint64
		enough  bool
		workers sync.WaitGroup
	)
	more := func() bool {
		inTime := next == 0 || q.Until.IsZero() || time.Now().Before(q.Until)
		return next < q.Seeds.Count && inTime && !enough && found.Stopped == "" && ctx.Err() == nil
	}
	work := func() {
		mu.Lock()
		defer mu.Unlock()
		for more() {
			nth := next
			next++
			mu.Unlock()
			o, failed := s.Try(q.Seeds.Seed(nth), s.searched+nth)
			if q.Workers > 1 && o.Suspect && !s.Confirmer.Isolated() {
				o, failed = s.tryAlone(o)
			}
			mu.Lock()
			found.add(o, failed)
			if !q.Each(o, found) {
				enough = true
			}
		}
	}
	for range q.Workers - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	s.searched += next
	if s.Test.Survey == nil {
		askOfSettings(&found.Evidence, s.Test.Settings, s.Test.Flags.Settings)
	}
	ran, _ := q.Seeds.Cut(next)
	found.Ran = found.Ran.Union(report.Ranges{ran})
	return found
}

// Try runs a seed, which is the nth of this process. It confirms a failure, and a sample of
// the passes. A known cause may fail many seeds, so only the first of them is confirmed.
func (s *Searcher) Try(seed, nth uint64) (*trial.Outcome, *trial.Finding) {
	// The passes of a survey are not sampled. Its test was not written for detsim, and may
	// be correct although no two runs are the same, as when it sends a pointer's address.
	sampled := !s.Test.Benchmark && s.Test.Survey == nil && nth%sampleEvery == 0
	var trace *eventlog.Trace
	var record func(kernel.Record)
	if nth == 0 && sampled {
		// State left in globals shows only between the very first run and
		// the others, so that one is recorded.
		trace = &eventlog.Trace{Head: firstRunEvents}
		record = trace.Record
	}
	t := s.Test.Trial(seed)
	t.RecordUntil = trial.RecordedEvents
	o := s.Confirmer.Run(t, record)
	if o.Failure == nil && !sampled {
		return o, nil
	}
	if o.Excused(s.Test.Seek) {
		if _, seen := s.excused.LoadOrStore(o.Cause(), true); seen && !sampled {
			return o, &trial.Finding{Outcome: o}
		}
	}
	return o, s.Confirmer.Confirm(o, trace)
}

// tryAlone settles, in a new process, whether a run did fail or skip the enclosing
// test. All the runs that were under way at that time are suspects.
func (s *Searcher) tryAlone(suspect *trial.Outcome) (*trial.Outcome, *trial.Finding) {
	o := s.Alone.Run(s.Test.Trial(suspect.Seed), nil)
	if o.Failure == nil {
		return o, nil
	}
	if o.EndsProcess() {
		suspect.Failure.Message += "\nOther seeds were running too, and one of them may be to blame."
		o = suspect
	}
	return o, &trial.Finding{Outcome: o}
}
