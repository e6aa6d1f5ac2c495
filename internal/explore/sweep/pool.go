// Package sweep spreads the seeds of simulations over worker processes, and gathers what
// they find. A [Job] is the sweep of one simulation, and a [Pool] runs jobs.
package sweep

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/explore/worker"
)

// Interrupted is the Stopped of a sweep whose context ended.
const Interrupted = "interrupted"

// maxTurn is how far ahead of the others a job may get, in time used, before its worker moves to
// another job. Each move costs the start of a process. A job's first turns are shorter, so that
// every job starts soon.
const maxTurn = 2 * time.Second

// Pool runs jobs on worker processes, and gives each job an equal share of time.
type Pool struct {
	Jobs    []*Job
	Workers int
	// Deadline, if not zero, is when the last batch starts. Every job gets one
	// even so, and failures are explained even after it.
	Deadline time.Time
	// ExplainBy, if not zero, is when the last explanation starts.
	ExplainBy time.Time
	// StopAtFailure ends a job at its lowest failing seed.
	StopAtFailure bool
	// Enough, if set, is asked after each batch whether its job should end.
	Enough func(*Job) bool
	// Log, if set, receives what -v prints.
	Log func(text string)
	// Found, if set, is called when a job has a new cause, or more to say of one.
	// No job changes meanwhile.
	Found func(*Job)
	// Shrinking, if set, is called in the same way with each line on the progress of a long
	// shrinking.
	Shrinking func(line string)

	mu         sync.Mutex
	changed    sync.Cond
	active     int // tasks that are out
	explaining int // of those
}

// task is a batch to run, or a cause to explain.
type task struct {
	job     *Job
	batch   report.Range
	cause   *report.Cause
	example report.Example
	cores   int
	leads   shrink.Leads
	// untilFailure ends the batch at one, so that a job's first is heard of at once.
	untilFailure bool
}

// Run returns when the seeds or the time are used up, or ctx ends. The jobs hold
// what was found even if it returns an error.
func (p *Pool) Run(parent context.Context) error {
	p.changed.L = &p.mu
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	var slots sync.WaitGroup
	for range p.Workers {
		slots.Go(func() { p.work(ctx, fail) })
	}
	slots.Wait()
	stopped, err := "a worker process could not run", context.Cause(ctx)
	if parent.Err() != nil {
		stopped, err = Interrupted, nil
	}
	p.inspect(func() {
		for _, j := range p.Jobs {
			if ctx.Err() != nil && len(j.waiting) > 0 {
				j.Sweep.Stopped = stopped
			}
		}
	})
	return err
}

// inspect calls f while no job changes.
func (p *Pool) inspect(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *Pool) work(ctx context.Context, fail func(error)) {
	var s slot
	defer p.retire(ctx, &s)
	for {
		t, ok := p.next(ctx, s.job)
		if !ok {
			return
		}
		if t.cause != nil || t.job != s.job {
			p.retire(ctx, &s)
		}
		var err error
		if t.cause != nil {
			t.example, err = p.explain(ctx, t)
			p.inspect(func() {
				t.cause.Example = t.example
				p.explaining--
				p.noteFailure(t.job)
			})
		} else {
			err = p.runBatch(ctx, &s, t)
		}
		if err != nil {
			fail(err)
		}
		p.inspect(func() {
			p.active--
			t.job.workers--
			p.changed.Broadcast()
		})
	}
}

// next returns a task. If there is none, it waits for those under way, which may find a failure to
// explain or put seeds back.
func (p *Pool) next(ctx context.Context, current *Job) (task, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ctx.Err() == nil {
		if t := p.choose(current); t.job != nil {
			p.active++
			t.job.workers++
			return t, true
		}
		if p.active == 0 {
			break
		}
		p.changed.Wait()
	}
	return task{}, false
}

func (p *Pool) choose(current *Job) task {
	closing := passed(p.Deadline)
	var best *Job
	var least time.Duration
	for _, j := range p.Jobs {
		if !passed(p.ExplainBy) {
			if c := j.toExplain(closing, p.StopAtFailure); c != nil {
				p.explaining++
				return task{job: j, cause: c, example: c.Example, cores: p.coresToShrink(closing), leads: maps.Clone(j.leads)}
			}
		}
		if len(j.waiting) == 0 || closing && (j.Sweep.Seeds > 0 || len(j.running) > 0) {
			continue
		}
		used := j.Sweep.Busy + time.Duration(j.workers)*worker.BatchTime
		if j == current {
			used -= min(maxTurn, j.Sweep.Busy/4)
		}
		if best == nil || used < least {
			best, least = j, used
		}
	}
	if best == nil {
		return task{}
	}
	return task{job: best, batch: best.take(p.Workers), untilFailure: p.StopAtFailure || best.Sweep.Failed == 0}
}

// coresToShrink shares the workers among the causes that are still to be explained,
// once no seeds are waiting for them.
func (p *Pool) coresToShrink(closing bool) int {
	causes := p.explaining
	for _, j := range p.Jobs {
		if !closing && len(j.waiting) > 0 {
			return 1
		}
		if !p.StopAtFailure {
			causes += max(0, min(len(j.Sweep.Sought(j.hello.Seek)), MaxExplained)-len(j.turned))
		}
	}
	return max(1, p.Workers/causes)
}

func passed(t time.Time) bool { return !t.IsZero() && time.Now().After(t) }

func (p *Pool) runBatch(ctx context.Context, s *slot, t task) error {
	j := t.job
	var reply *worker.Reply
	err := s.serve(ctx, j)
	start := time.Now()
	if err == nil {
		reply, err = s.worker.Ask(ctx, worker.Request{Batch: &worker.Batch{Seeds: t.batch, StopAtFailure: t.untilFailure, Verbose: p.Log != nil}})
	}
	took := time.Since(start)
	if err != nil || reply.Spent {
		s.vacate()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	j.release(t.batch)
	causes := len(j.Sweep.Causes)
	if death, ok := errors.AsType[*worker.Death](err); ok && ctx.Err() == nil {
		if !death.InRun {
			// An earlier run has killed the worker. The first seed of this batch takes
			// the blame, so that the sweep still makes progress.
			death.Seed, death.Output = t.batch.First, "That was just before this seed began.\n"+death.Output
		}
		j.Sweep.Busy += took
		j.blame(t.batch, death)
	} else if err != nil {
		j.putBack(t.batch)
		return err
	} else {
		j.finish(t.batch, reply, took)
		if ran, _ := t.batch.Cut(reply.Tally.Seeds); s.worker != nil && len(s.batches) < blamedBatches {
			s.batches = append(s.batches, ran)
		}
		if reply.Log != "" {
			p.Log(reply.Log)
		}
	}
	if len(j.Sweep.Causes) > causes {
		p.noteFailure(j)
	}
	if sought := j.Sweep.Sought(j.hello.Seek); p.StopAtFailure && len(sought) > 0 {
		j.dropAfter(sought[0].Seeds[0])
	}
	if p.Enough != nil && p.Enough(j) {
		j.waiting = nil
	}
	return nil
}

func (p *Pool) noteFailure(j *Job) {
	if p.Found != nil {
		p.Found(j)
	}
}

// slot is the place of one worker process.
type slot struct {
	job     *Job
	worker  *worker.Worker
	batches []report.Range // the first that the worker ran
}

func (s *slot) serve(ctx context.Context, j *Job) (err error) {
	if s.worker == nil {
		s.job = j
		s.worker, err = j.start(ctx)
	}
	return err
}

func (s *slot) vacate() {
	if s.worker != nil {
		s.worker.Close()
		s.worker, s.batches = nil, nil
	}
}
