package sweep

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/kernel"
)

// blameTime bounds the search for the seed that makes a worker end badly, and
// blamedBatches the batches that are remembered for it.
const blameTime, blamedBatches = 30 * time.Second, 200

// retire ends a slot's worker. If every seed has passed, the worker first runs the rest of its test,
// and a failure there is blamed on a seed. After a failed seed, go test too would run no more of the
// test.
func (p *Pool) retire(ctx context.Context, s *slot) {
	j, w, batches := s.job, s.worker, s.batches
	passing := false
	p.inspect(func() { passing = w != nil && len(batches) > 0 && j.Sweep.Failed == 0 })
	if !passing {
		s.vacate()
		return
	}
	s.worker, s.batches = nil, nil
	f := j.endings.Judge(ctx, w, worker.Finish{Continue: true})
	if f == nil {
		return
	}
	seeds, f := j.blameEnding(ctx, batches, f)
	more := ""
	if seeds.Count > 1 {
		f.Message += "\nNo one seed was found to cause this alone. This is the first that the process ran."
		more = fmt.Sprint(" -detsim.seeds=", seeds.Count)
	}
	p.inspect(func() {
		j.Sweep.Failed++
		c := j.Sweep.AddCause(j.cause(seeds.First, f, more))
		j.turned[c] = true
		p.noteFailure(j)
	})
}

// blameEnding looks for one seed after which a new worker ends badly. Failing
// that, it returns a span that holds all the batches.
func (j *Job) blameEnding(ctx context.Context, batches []report.Range, f *kernel.Failure) (report.Range, *kernel.Failure) {
	ctx, cancel := context.WithTimeout(ctx, blameTime)
	defer cancel()
	first, last := uint64(math.MaxUint64), uint64(0)
	for _, seeds := range batches {
		first, last = min(first, seeds.First), max(last, seeds.Seed(seeds.Count-1))
		found := j.endingAfter(ctx, seeds)
		for found != nil && seeds.Count > 1 {
			low, high := seeds.Cut(seeds.Count / 2)
			seeds, found = low, j.endingAfter(ctx, low)
			if found == nil {
				seeds, found = high, j.endingAfter(ctx, high)
			}
		}
		if found != nil {
			return seeds, found
		}
	}
	return report.Range{First: first, Count: last - first + 1, Step: 1}, f
}

func (j *Job) endingAfter(ctx context.Context, seeds report.Range) *kernel.Failure {
	if ctx.Err() != nil {
		return nil
	}
	w, err := j.start(ctx)
	if err != nil {
		return nil
	}
	for seeds.Count > 0 {
		reply, err := w.Ask(ctx, worker.Request{Batch: &worker.Batch{Seeds: seeds}})
		if err != nil || reply.Spent {
			w.Close()
			return nil
		}
		_, seeds = seeds.Cut(reply.Tally.Seeds)
	}
	return j.endings.Judge(ctx, w, worker.Finish{Continue: true})
}
