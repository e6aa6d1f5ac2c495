package explore

import (
	"context"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/monitor"
	"github.com/dst/dst/internal/explore/search"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/explore/sweep"
	"github.com/dst/dst/internal/explore/tell"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/kernel"
)

// simulation is a test with the means to run it. It is a value that does not change: a
// step that needs other options or another executor works on a copy.
type simulation struct {
	*spec.Test
	// executor performs the trials. It is local, unless each run needs a new process.
	executor trial.Executor
	local    *trial.Local
	watch    *monitor.Watch
	// leads holds the cases from which the shrinking of other causes can start.
	leads shrink.Leads
}

func newSimulation(t *spec.Test, perform trial.Perform, watch *monitor.Watch) simulation {
	local := &trial.Local{TB: t.TB, Perform: perform, Watch: watch, StopAt: t.Flags.StopAt, Base: trial.Setup{
		Kernel:     kernel.Config{Buggify: t.Buggify, TimeLimit: t.TimeLimit, Watchdog: t.Flags.Watchdog},
		Concurrent: t.LocalWorkers() > 1 && !watch.InWorker(),
	}}
	s := simulation{Test: t, executor: local, local: local, watch: watch, leads: shrink.Leads{}}
	if t.WantsFresh() {
		s.executor = s.inWorkers(context.Background())
	}
	return s
}

// with returns a copy of s whose test has been changed.
func (s simulation) with(change func(*spec.Test)) simulation {
	s.Test = new(*s.Test)
	change(s.Test)
	return s
}

// inWorkers returns an executor that gives each trial a new process.
func (s simulation) inWorkers(ctx context.Context) *worker.Executor {
	return &worker.Executor{Context: ctx, Watch: s.watch, Start: func() (*worker.Worker, error) {
		program := s.Program()
		if s.watch.InWorker() {
			program.Timeout = program.Timeout * 3 / 4 // before our own parent gives up on us
		}
		return program.Start(context.Background(), s.TB.Name(), s.Call)
	}}
}

func (s simulation) confirmer() trial.Confirmer {
	return trial.Confirmer{Executor: s.executor, Sought: s.Seek, Failed: s.keep}
}

// keep hands the monitor a failure, which it prints if the process dies before the test has.
func (s simulation) keep(e *trial.Finding) {
	s.watch.KeepFirst(e.Cause(), func() string { return tell.Failure(s.Test, e, "") })
}

func (s simulation) searcher() *search.Searcher {
	return &search.Searcher{
		Test: s.Test, Confirmer: s.confirmer(), Alone: s.inWorkers(context.Background()),
		Example: func(e *trial.Finding) report.Example { return tell.Example(s.Test, e) },
	}
}

// searchHere runs seeds from this process, for as long as goOn allows. If a run needs
// native mode, the twin takes over the test and searchHere does not return.
func (s simulation) searchHere(ctx context.Context, seeds report.Range, until time.Time, goOn func(*search.Findings) bool) *search.Findings {
	s.TB.Helper()
	log, forTwin := s.TB.Output(), false
	found := s.searcher().Search(ctx, search.Query{
		Seeds: seeds, Workers: s.LocalWorkers(), Until: until,
		Each: func(o *trial.Outcome, sofar *search.Findings) bool {
			tell.Seed(log, o)
			forTwin = forTwin || needsTwin(o)
			return goOn(sofar) && !forTwin
		},
	})
	if forTwin {
		handOver(s.TB)
	}
	return found
}

// searchOwnSeeds runs the seeds that the options ask for, up to the first that fails.
func (s simulation) searchOwnSeeds() *search.Findings {
	seeds := sweep.Seeds(report.Plan{First: s.FirstSeed, Count: s.Seeds})
	return s.searchHere(context.Background(), seeds, time.Time{}, func(sofar *search.Findings) bool { return sofar.First == nil })
}
