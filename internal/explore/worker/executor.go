package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dst/dst/internal/explore/monitor"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// Executor runs trials in worker processes.
type Executor struct {
	// Context ends the runs that are under way.
	Context context.Context
	Start   func() (*Worker, error)
	Watch   *monitor.Watch
	// Reuse lets a worker run one trial after another. Without it each trial gets a new
	// process, and fails if that process's test fails after the run.
	Reuse bool
	// Fallback, if set, takes the trials one at a time once a worker has failed to start.
	Fallback trial.Executor

	endings     Endings
	cannotStart atomic.Bool
	fallbackMu  sync.Mutex
	idleMu      sync.Mutex
	idle        []*Worker
}

// Run sends t to a worker. If that dies or hangs, so does the run.
func (x *Executor) Run(t trial.Trial, record func(kernel.Record)) *trial.Outcome {
	slot, start := x.Watch.Begin(t.Seed), time.Now()
	reply, err := x.ask(Request{Trial: &t, Record: record != nil})
	x.Watch.End(slot)
	if errors.Is(err, errCannotStart) {
		x.fallbackMu.Lock()
		defer x.fallbackMu.Unlock()
		return x.Fallback.Run(t, record)
	}
	if err != nil {
		reply = &Reply{Outcome: x.lost(err)}
	}
	for _, e := range reply.Records {
		record(e)
	}
	reply.Outcome.Trial, reply.Outcome.Took = t, time.Since(start)
	return reply.Outcome
}

// Isolated reports whether each run has a new process.
func (x *Executor) Isolated() bool { return !x.Reuse }

// Spent is false while there are workers, since one that is stuck is replaced.
func (x *Executor) Spent() bool { return x.Fallback != nil && x.Fallback.Spent() }

// Close ends the workers that were kept for reuse. No run may be under way.
func (x *Executor) Close() {
	for _, w := range x.idle {
		w.Close()
	}
}

func (x *Executor) ask(request Request) (*Reply, error) {
	w, err := x.take()
	if err != nil {
		return nil, err
	}
	reply, err := w.Ask(x.Context, request)
	if err != nil {
		w.Close()
		return nil, err
	}
	x.release(w, reply.Outcome)
	return reply, nil
}

var errCannotStart = errors.New("no worker process can be started")

func (x *Executor) take() (*Worker, error) {
	x.idleMu.Lock()
	if last := len(x.idle) - 1; last >= 0 {
		defer x.idleMu.Unlock()
		w := x.idle[last]
		x.idle = x.idle[:last]
		return w, nil
	}
	x.idleMu.Unlock()
	if x.cannotStart.Load() {
		return nil, errCannotStart
	}
	w, err := x.Start()
	if err != nil && x.Fallback != nil {
		x.cannotStart.Store(true)
		return nil, errCannotStart
	}
	return w, err
}

// release keeps or ends the worker that has just run o.
func (x *Executor) release(w *Worker, o *trial.Outcome) {
	switch {
	case x.Reuse && !o.EndsProcess() && !o.FailedEnclosing():
		x.idleMu.Lock()
		defer x.idleMu.Unlock()
		x.idle = append(x.idle, w)
	case o.Failure != nil:
		w.Close()
	default:
		if f := x.endings.Judge(x.Context, w, Finish{}); f != nil {
			f.Time, f.Event = o.Time, o.Events
			o.Failure = f
		}
	}
}

// lost is the outcome of a run whose worker gave no answer. A reused worker may have hung because of
// an earlier run, so its hang counts only as a crash.
func (x *Executor) lost(err error) *trial.Outcome {
	f := &kernel.Failure{Property: kernel.PropertyCrash, Message: err.Error()}
	if death, ok := errors.AsType[*Death](err); ok && !x.Reuse {
		f = death.Failure()
	}
	return &trial.Outcome{Result: kernel.Result{Failure: f, Hosts: []string{world.TestHost}}}
}
