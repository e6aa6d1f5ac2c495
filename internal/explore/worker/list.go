package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain/testbin"
)

// List finds the program's simulations, by running its tests with each one left out. A test that
// fails before it reaches a simulation is an error, or the sweep would pass without it.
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
		case died && w.cmd.ProcessState.Success():
			return found, nil
		case died && death.Reason == "" && allSimulate(w.output.failed, found):
			return found, p.rehearse(ctx, w.output.failed)
		case died:
			return nil, fmt.Errorf("the tests fail before any seed runs; mend them, or choose some with -run or -skip:\n%s", death.Output)
		case err != nil:
			return nil, err
		case m.Hello != nil:
			found = append(found, *m.Hello)
		}
	}
}

// allSimulate reports whether each of the tests that failed has a simulation.
func allSimulate(failed []string, found []Hello) bool {
	for _, test := range failed {
		if !slices.ContainsFunc(found, func(h Hello) bool { return strings.HasPrefix(h.Sweep.Test+"/", test+"/") }) {
			return false
		}
	}
	return len(failed) > 0
}

// rehearse runs again, with their simulations, the tests that failed without them. A test that now
// passes was only checking what its simulation had done.
func (p *Program) rehearse(ctx context.Context, failed []string) error {
	for _, test := range failed {
		if test != testbin.TopLevel(test) {
			continue
		}
		again, output, err := p.failuresOf(ctx, test)
		if err != nil {
			return err
		}
		for _, name := range again {
			// A subtest that -run leaves out may have failed, and its parents with it.
			hasSubtest := slices.ContainsFunc(again, func(other string) bool { return strings.HasPrefix(other, name+"/") })
			if !hasSubtest && slices.Contains(failed, name) {
				return fmt.Errorf("%s fails outside its simulations; mend it, or leave it out with -run or -skip:\n%s", name, output)
			}
		}
	}
	return nil
}

// failuresOf runs one test, and lists those of its parts that fail. It lists none if the process
// died during a simulation, since the sweep will find the seed that does that.
func (p *Program) failuresOf(ctx context.Context, test string) (failed []string, output string, err error) {
	w, err := p.launch(Assignment{Test: test, Rehearse: true})
	if err != nil {
		return nil, "", err
	}
	defer w.Close()
	for unanswered := 0; ; {
		m, err := w.receive(ctx)
		switch death, died := errors.AsType[*Death](err); {
		case died && unanswered > 0:
			return nil, "", nil
		case died && (death.Hung || death.Reason != ""):
			return []string{test}, death.Output, nil
		case died:
			return w.output.failed, death.Output, nil
		case err != nil:
			return nil, "", err
		case m.Hello != nil:
			unanswered++
		case m.Reply != nil:
			unanswered--
		}
	}
}
