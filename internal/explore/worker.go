package explore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/sweep"
)

// server is a worker process's side of a simulation.
type server struct {
	*runner
	// searched counts the seeds that this worker has been through.
	searched uint64
}

// workForParent reports whether this process is a worker. A worker passes over
// every simulation but its own, and ends the test when it has served that.
func (s *server) workForParent(isRun bool) bool {
	s.tb.Helper()
	a, err := sweep.Assigned()
	switch {
	case err != nil:
		s.tb.Fatal("detsim: ", err)
	case a == nil:
		return false
	case a.Test == "" && !isRun:
		s.tb.Skip("detsim: a Search is not swept")
	case a.Test != "" && (a.Test != s.tb.Name() || a.Call != s.call):
		return true
	}
	hello := sweep.Hello{Sweep: report.Sweep{Test: s.tb.Name(), Call: s.call, Plan: report.Plan{First: s.FirstSeed}}}
	if isRun {
		s.followFlags()
	}
	if a.Test == "" {
		hello.Replay = s.replayPrefix()
		if err = s.identify(&hello.Sweep); err == nil {
			err = sweep.Introduce(hello)
		}
	} else if err = a.Serve(hello, s.answer); err == nil {
		s.tb.SkipNow()
	}
	if err != nil {
		s.tb.Fatal("detsim: ", err)
	}
	return true
}

func (s *server) answer(r sweep.Request, pulse *sweep.Pulse) (*sweep.Reply, error) {
	s.pulse = pulse
	reply := new(sweep.Reply)
	switch {
	case r.Batch != nil:
		s.verbose = r.Batch.Verbose
		found := search(context.Background(), s.runner, query{
			seeds: r.Batch.Seeds, workers: 1, until: time.Now().Add(sweep.BatchTime), goOn: !r.Batch.StopAtFailure, earlier: s.searched,
			log: func(args ...any) { reply.Logs = append(reply.Logs, fmt.Sprint(args...)) },
		})
		s.searched += found.Seeds
		reply.Tally, reply.Skip, reply.Spent = found.tally(s.runner), found.skip, found.spent
	case r.Explain != nil:
		if _, e := try(s.runner, *r.Explain, 0); e != nil {
			reply.Example = new(reporter{s.runner}.explain(e))
		}
	case r.Trial != nil:
		reply.Outcome = runAlone(s.runner, r.Trial)
	default:
		return nil, errors.New("the parent process made an empty request")
	}
	return reply, nil
}
