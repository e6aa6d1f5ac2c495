package worker

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
)

// finishTime bounds the wait for a worker's clean-ups, and the rest of its test.
const finishTime = 30 * time.Second

// Endings judges how the workers of one simulation end. A run that passed can
// still fail its test later: in a mock's clean-up, in a check of what the runs
// wrote down, or in TestMain.
//
// A worker runs only a part of the test, so a correct test may end badly too. An
// ending counts only if a worker that has run no seed ends well.
type Endings struct {
	control sync.Once
	// meaningless says that workers fail or hang at their end even if they have run no seed.
	meaningless atomic.Bool
}

// Judge closes a worker whose runs have all passed. It returns the failure that
// they have caused since, or nil.
func (e *Endings) Judge(ctx context.Context, w *Worker, how Finish) *kernel.Failure {
	if e.meaningless.Load() {
		w.Close()
		return nil
	}
	death, err := w.finish(ctx, how)
	if err != nil {
		e.meaningless.Store(true)
	}
	if death == nil {
		return nil
	}
	e.control.Do(func() {
		var also *Death
		control, err := w.program.Start(ctx, w.assignment.Test, w.assignment.Call)
		if err == nil {
			also, err = control.finish(ctx, how)
		}
		if err != nil || also != nil {
			e.meaningless.Store(true)
		}
	})
	if e.meaningless.Load() {
		return nil
	}
	return trial.EnclosingFailure("the run passed, but the test then failed, in a clean-up, a later check or TestMain ("+death.Status+")", death.Output)
}

// finish closes the worker, and returns a Death unless its test passes.
func (w *Worker) finish(ctx context.Context, how Finish) (*Death, error) {
	defer w.Close()
	w.timeout = min(cmp.Or(w.timeout, finishTime), finishTime)
	_, err := w.Ask(ctx, Request{Finish: &how})
	death, died := errors.AsType[*Death](err)
	switch {
	case !died || death.Hung:
		return nil, cmp.Or(err, errOutOfTurn)
	case w.cmd.ProcessState.Success():
		return nil, nil
	}
	return death, nil
}
