package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A subject is a suite compiled with a mutant in it.
type subject struct {
	*mutant
	binary string
	// dir is where it runs and saves failures. It has no testdata, so no saved
	// failure can do the search's work.
	dir string
}

// A catch is a run of the suite that ended in a failure.
type catch struct {
	property string
	output   string
	cpu      time.Duration // of the whole process
}

var (
	errPassed = errors.New("the suite passed")

	failureLine = regexp.MustCompile(`detsim: .* fails (.+) at [\d.]+s \(event`)
	seedLine    = regexp.MustCompile(`detsim: seed (\d+) fails`)
	shrunkLine  = regexp.MustCompile(`shrunk from (\d+) faults? and (\d+) events? to (\d+) faults? and (\d+) events?`)
	savedLine   = regexp.MustCompile(`(?m)^\s*saved: +(.*\S)`)
)

// run runs the suite in a new process, on one core.
func (s *subject) run(ctx context.Context, flags ...string) (catch, error) {
	pattern := "^" + strings.ReplaceAll(s.suite.test, "/", "$/^") + "$"
	cmd := exec.CommandContext(ctx, s.binary, append(flags, "-test.run="+pattern)...)
	cmd.Dir = s.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DETSIM_") })
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1", "TMPDIR="+s.dir, "TMP="+s.dir)
	out, err := cmd.CombinedOutput()
	if err == nil {
		return catch{}, errPassed
	}
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		return catch{}, err
	}
	c := catch{output: string(out), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	c.property, err = propertyIn(c.output)
	return c, err
}

func propertyIn(output string) (string, error) {
	match := failureLine.FindStringSubmatch(output)
	if match == nil || !slices.Contains(properties, match[1]) {
		return "", fmt.Errorf("the suite failed, but not by a general property:\n%s", output)
	}
	return match[1], nil
}

// runSeeds is run for seeds, which unlike a saved failure must be told the adapter.
func (s *subject) runSeeds(ctx context.Context, first uint64, flags ...string) (catch, error) {
	if len(s.edits) == 0 {
		flags = append(flags, "-break="+s.adapter())
	}
	return s.run(ctx, append(flags, fmt.Sprint("-seed=", first))...)
}

// search returns the first failure from a seed on, and its seed.
func (s *subject) search(ctx context.Context, first uint64, budget time.Duration) (catch, uint64, error) {
	c, err := s.runSeeds(ctx, first, "-shrink=0", "-budget="+budget.String())
	if errors.Is(err, errPassed) {
		err = fmt.Errorf("it survived %v of %s from seed %d", budget, s.suite.test, first)
	}
	if err != nil {
		return c, 0, err
	}
	seed, err := numbersIn(c.output, seedLine)
	if err != nil {
		return c, 0, err
	}
	return c, seed[0], nil
}

// shrinking is how far one failure shrank, and at what cost.
type shrinking struct {
	faults, events         uint64
	faultsLeft, eventsLeft uint64
	cpu                    time.Duration
}

// shrink shrinks a failing seed within the default time limit, and requires the
// saved file to fail the same way in a new process.
func (s *subject) shrink(ctx context.Context, seed uint64) (shrinking, error) {
	c, err := s.runSeeds(ctx, seed)
	if err != nil {
		return shrinking{}, fmt.Errorf("shrinking seed %d: %w", seed, err)
	}
	sizes, err := numbersIn(c.output, shrunkLine)
	if err != nil {
		return shrinking{}, err
	}
	saved := savedLine.FindStringSubmatch(c.output)
	if saved == nil {
		return shrinking{}, fmt.Errorf("seed %d was not saved:\n%s", seed, c.output)
	}
	replay, err := s.run(ctx, "-replay="+saved[1])
	if err == nil && replay.property != c.property {
		err = fmt.Errorf("it fails %s, not %s", replay.property, c.property)
	}
	if err != nil {
		return shrinking{}, fmt.Errorf("replaying the saved failure of seed %d: %w", seed, err)
	}
	return shrinking{faults: sizes[0], events: sizes[1], faultsLeft: sizes[2], eventsLeft: sizes[3], cpu: c.cpu}, nil
}

func numbersIn(output string, line *regexp.Regexp) ([]uint64, error) {
	match := line.FindStringSubmatch(output)
	if match == nil {
		return nil, fmt.Errorf("the suite printed nothing like %q:\n%s", line, output)
	}
	numbers := make([]uint64, len(match)-1)
	for i := range numbers {
		var err error
		if numbers[i], err = strconv.ParseUint(match[i+1], 10, 64); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}
