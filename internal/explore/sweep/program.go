package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/testbin"
)

// DefaultTimeout is far longer than a run worth sweeping takes.
const DefaultTimeout = 2 * time.Minute

// Program is a test binary, and how to run it.
type Program struct {
	Path, Dir string
	Flags     []string
	Args      []string // those after the flags
	// Timeout is the real time that one run may take. Zero means no limit.
	Timeout time.Duration

	// counts, if set, says whether a look at the pulse counts toward Timeout. It
	// lets a test stop the clock for all seeds but one.
	counts func(seed uint64) bool
}

// quietFlags undo those of a parent test binary that a worker must not repeat.
var quietFlags = []string{
	"-test.timeout=0", "-test.count=1", "-test.cpu=", "-test.v=false", "-test.failfast=false", "-test.bench=", "-test.fuzz=",
	"-test.testlogfile=", "-test.coverprofile=", "-test.cpuprofile=", "-test.memprofile=", "-test.blockprofile=",
	"-test.mutexprofile=", "-test.trace=",
}

func (p *Program) command(a Assignment) (*exec.Cmd, error) {
	a.Version = protocolVersion
	assignment, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	flags := slices.Concat(p.Flags, quietFlags)
	if a.Test != "" {
		flags = append(flags, "-test.run="+testbin.RunPattern(a.Test))
	}
	cmd := exec.Command(p.Path, append(flags, p.Args...)...)
	cmd.Dir = p.Dir
	// A simulation runs one goroutine at a time, so more threads would only
	// take time from other workers. The user's own GOMAXPROCS comes later, and wins.
	cmd.Env = slices.Concat([]string{"GOMAXPROCS=1"}, cmd.Environ(), []string{
		assignmentVariable + "=" + string(assignment),
		// A data race then ends the worker in the seed that has it.
		"GORACE=halt_on_error=1 atexit_sleep_ms=0 " + os.Getenv("GORACE"),
	})
	cmd.SysProcAttr = ownProcessGroup()
	return cmd, nil
}

// List runs the program's tests with their simulations left out, and returns
// those. A test that fails before it comes to one is an error, or the sweep
// would pass without it.
func (p *Program) List(ctx context.Context) (found []Hello, err error) {
	w, err := p.launch(Assignment{})
	if err != nil {
		return nil, err
	}
	defer w.Close()
	for {
		m, err := w.receive(ctx)
		death, died := errors.AsType[*Death](err)
		switch {
		case died && death.Hung:
			return nil, fmt.Errorf("the tests ran for %v without coming to another simulation; choose some with -run:\n%s", p.Timeout, death.Output)
		case died && (w.cmd.ProcessState.Success() || death.Reason == "" && allSimulate(w.output.failed, found)):
			return found, nil
		case died:
			return nil, fmt.Errorf("the tests fail before any seed runs; mend them, or choose some with -run or -skip:\n%s", death.Output)
		case err != nil:
			return nil, err
		case m.Hello != nil:
			found = append(found, *m.Hello)
		}
	}
}

// allSimulate excuses tests that check, after a simulation, that it did run.
func allSimulate(failed []string, found []Hello) bool {
	for _, test := range failed {
		if !slices.ContainsFunc(found, func(h Hello) bool { return strings.HasPrefix(h.Sweep.Test+"/", test+"/") }) {
			return false
		}
	}
	return len(failed) > 0
}

// Start starts a worker for one simulation of a test.
func (p *Program) Start(ctx context.Context, test string, call int) (*Worker, error) {
	w, err := p.launch(Assignment{Test: test, Call: call})
	if err != nil {
		return nil, err
	}
	if _, err = w.receive(ctx); err == nil {
		return w, nil
	}
	w.Close()
	if death, ok := errors.AsType[*Death](err); ok {
		// Not wrapped: no seed is to blame.
		return nil, fmt.Errorf("a worker process never came to the simulation in %s (%s); "+
			"a test must get there without the results of earlier simulations, so give each its own subtest:\n%s",
			test, death.Status, death.Output)
	}
	return nil, err
}
