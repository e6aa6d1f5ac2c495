package explore

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/search"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/tell"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
)

// This file is a worker process's side of a simulation.

// workForParent reports whether this process is a worker and, if so, does what its parent asks of
// this simulation. A worker passes over every simulation before its own, and ends the test at any
// after it. IsRun is false for a Search, which is never swept.
func workForParent(t *spec.Test, perform trial.Perform, isRun bool) bool {
	t.TB.Helper()
	a, err := worker.Assigned()
	hello := worker.Hello{Sweep: report.Sweep{Test: t.TB.Name(), Call: t.Call, Plan: report.Plan{First: t.FirstSeed}}}
	switch {
	case err != nil:
	case a == nil:
		return false
	case (a.Test == "" || a.Rehearse) && !isRun, binary.served.Load():
		t.TB.Skip("detsim: this simulation is not swept here")
	case a.Test == "":
		t.FollowFlags()
		err = introduce(t, t.Hello(hello.Sweep))
	case a.Rehearse:
		t.Flags.Fresh, t.Flags.Workers = false, 1
		err = newSimulation(t, perform, a.Watch).rehearse(hello)
	case a.Test == t.TB.Name() && a.Call == t.Call:
		if isRun {
			t.FollowFlags()
		}
		err = newSimulation(t, perform, a.Watch).serve(a, hello)
	}
	if err != nil {
		t.TB.Fatal("detsim: ", err)
	}
	return true
}

func introduce(t *spec.Test, hello worker.Hello) error {
	if err := t.Identify(&hello.Sweep); err != nil {
		return err
	}
	return worker.Send(worker.Message{Hello: &hello})
}

// rehearse runs the simulation as go test would with no flags, but leaves a seed that fails
// for the sweep to find. It replies only if the runs have left the enclosing test unharmed.
func (s simulation) rehearse(hello worker.Hello) error {
	err := worker.Send(worker.Message{Hello: &hello})
	if err != nil {
		return err
	}
	found := s.searchOwnSeeds()
	if found.Stopped == "" {
		err = worker.Send(worker.Message{Reply: new(worker.Reply)})
	}
	if err == nil && (found.Failed > 0 || found.Skipped == found.Seeds) {
		s.TB.SkipNow()
	}
	return err
}

func (s simulation) serve(a *worker.Assignment, hello worker.Hello) error {
	if s.TB.Failed() {
		return errors.New("the test has failed before this simulation")
	}
	if native.Enabled() {
		s.executor = &twinFallback{Executor: s.executor, s: s}
	}
	searcher := s.searcher()
	var reported time.Duration // of processor time
	end, err := a.Serve(hello, func(r worker.Request) (*worker.Reply, error) {
		switch {
		case r.Batch != nil:
			reply := s.runBatch(searcher, r.Batch)
			reply.CPU = kernel.CPUTime() - reported
			reported += reply.CPU
			return reply, nil
		case r.Explain != nil:
			return s.explainSeed(r.Explain), nil
		case r.Trial != nil:
			return s.runTrial(*r.Trial, r.Record), nil
		}
		return nil, errors.New("the parent process made an empty request")
	})
	binary.served.Store(true)
	if err == nil && !end.Continue {
		s.TB.SkipNow()
	}
	return err
}

func (s simulation) runBatch(searcher *search.Searcher, b *worker.Batch) *worker.Reply {
	var log strings.Builder
	searcher.Test = s.with(func(t *spec.Test) { t.Verbose = b.Verbose }).Test
	found := searcher.Search(context.Background(), search.Query{
		Seeds: b.Seeds, Workers: 1, Until: time.Now().Add(worker.BatchTime),
		Each: func(o *trial.Outcome, sofar *search.Findings) bool {
			tell.Seed(&log, o)
			return !b.StopAtFailure || sofar.First == nil
		},
	})
	return &worker.Reply{Tally: found.Complete(), Variety: found.Variety, Log: log.String(), Skip: found.Skip, Spent: found.Stopped != ""}
}

func (s simulation) explainSeed(request *worker.Explain) *worker.Reply {
	s = s.with(func(t *spec.Test) { t.Flags.Workers, t.Folder = request.Cores, request.Folder })
	s.leads.Add(request.Leads)
	_, e := s.searcher().Try(request.Seed, 0)
	if e != nil && e.FailedEnclosing() && !s.executor.Isolated() {
		// A Go test can fail only once, so only a new process can see that failure again. Starting
		// one is known to work, since this process is a worker too.
		s.executor = s.inWorkers(context.Background())
		e = s.confirmer().Confirm(e.Outcome, nil)
	}
	reply := &worker.Reply{Leads: s.leads}
	if e != nil && !e.Excused(s.Seek) {
		// Sending the reply reports a broken pipe.
		reply.Example = new(s.explain(e, func(x report.Example) { _ = worker.Send(worker.Message{Interim: &x}) }))
	}
	return reply
}

func (s simulation) runTrial(t trial.Trial, recorded bool) *worker.Reply {
	reply := new(worker.Reply)
	var record func(kernel.Record)
	if recorded {
		record = func(e kernel.Record) { reply.Records = append(reply.Records, e) }
	}
	reply.Outcome = s.local.Run(t, record)
	if !recorded || reply.Outcome.Failure == nil {
		// These are large, and serve only to tell a failure.
		reply.Outcome.Boots, reply.Outcome.Attachments = nil, nil
	}
	return reply
}
