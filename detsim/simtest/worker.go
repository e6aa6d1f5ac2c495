package simtest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/sweep"
)

// executable is empty if it cannot be found, which starting it then reports.
var executable, _ = os.Executable()

// processes is a simulation's place among worker processes.
type processes struct {
	// call counts the simulations that the test started before this one.
	call int
	// pulse is nil unless this process is a worker.
	pulse *sweep.Pulse
	// searched counts the seeds that this worker has been through.
	searched uint64
	// alone says that this is the fresh process of one run.
	alone bool
	ops   opCounts
}

// calls counts the simulations of each test that is running.
var calls = struct {
	sync.Mutex
	of map[testing.TB]int
}{of: map[testing.TB]int{}}

func countCall(tb testing.TB) int {
	calls.Lock()
	n := calls.of[tb]
	calls.of[tb]++
	calls.Unlock()
	if n == 0 {
		tb.Cleanup(func() {
			calls.Lock()
			defer calls.Unlock()
			delete(calls.of, tb)
		})
	}
	return n
}

// program is this test binary, as it was started.
func (s *simulation) program() *sweep.Program {
	flags := os.Args[1 : len(os.Args)-flag.NArg()]
	flags = slices.DeleteFunc(slices.Clone(flags), func(word string) bool { return word == "--" })
	return &sweep.Program{
		Path: executable, Dir: packageDir, Flags: flags, Args: append([]string{"--"}, flag.Args()...), Timeout: s.flags.seedTimeout,
	}
}

// workForParent reports whether this process is a worker. A worker passes over
// every simulation but its own, and ends the test when it has served that.
func (s *simulation) workForParent(isRun bool) bool {
	s.tb.Helper()
	s.call = countCall(s.tb)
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
	hello := sweep.Hello{Sweep: report.Sweep{Test: s.tb.Name(), Call: s.call, Plan: report.Plan{First: s.firstSeed}}}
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

func (s *simulation) answer(r sweep.Request, pulse *sweep.Pulse) (*sweep.Reply, error) {
	s.pulse = pulse
	reply := new(sweep.Reply)
	switch {
	case r.Batch != nil:
		s.verbose = r.Batch.Verbose
		found := s.search(context.Background(), query{
			seeds: r.Batch.Seeds, workers: 1, until: time.Now().Add(sweep.BatchTime), goOn: !r.Batch.StopAtFailure, earlier: s.searched,
			log: func(args ...any) { reply.Logs = append(reply.Logs, fmt.Sprint(args...)) },
		})
		s.searched += found.Seeds
		reply.Tally, reply.Skip, reply.Spent = s.tally(found), found.skip, found.spent
	case r.Explain != nil:
		if _, e := s.try(*r.Explain, 0); e != nil {
			reply.Example = new(s.explain(e))
		}
	case r.Trial != nil:
		var err error
		reply.Outcome, err = s.runAlone(r.Trial)
		return reply, err
	default:
		return nil, errors.New("the parent process made an empty request")
	}
	return reply, nil
}
