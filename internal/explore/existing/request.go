// Package existing is "detsim explore": it runs tests that know nothing of the
// simulator, each as a simulated process, under many seeds.
//
// The command links this package into each test binary, and hands it a [Request].
// The patched package testing then lets it replace every test with a simulation.
// The process in that simulation is the binary's own main function, with -test.run
// set to the one test. So TestMain, subtests and clean-ups are package testing's own.
//
// Where the seeds leave a doubt, a real run settles it: the same binary runs the one
// test outside any simulation, as it would under go test.
package existing

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/dst/dst/internal/build/overlay/abi"
)

// RequestVariable holds a Request as JSON.
const RequestVariable = abi.ExploreVariable

// Request is what the command asks of a test binary, beyond the usual flags.
type Request struct {
	// Results and News are the files to which each test appends its [Result] and its [News].
	Results, News string
	// Lifeline, if set, is a file that the command keeps locked until the tests must stop.
	Lifeline string
	// Run, Timeout and Verbose repeat go test's flags, which worker processes are not
	// given. Timeout is nil by default.
	Run     string
	Timeout *time.Duration
	Verbose bool
	// Count is -count, which repeats a test within each run, or "".
	Count string
	// Args are the package's own flags.
	Args []string
	// Faults are patterns of the faults to inject, besides slow goroutines.
	Faults []string
	// Command begins a replay command. A package and flags follow.
	Command []string
	// Files name the package, if the command was given a list of them.
	Files []string
}

// Result is what exploring one test came to.
type Result struct {
	Package, Test string
	Seeds, Failed uint64
	// Causes name the ways in which it failed, each with its seeds.
	Causes []string
	// Account is the output of a test that failed, with its replay commands.
	Account string
	// FailedOtherwise says how it failed, if no seed is to blame.
	FailedOtherwise string
	// Skipped says that the test skipped itself.
	Skipped bool
	// NotExplored is the reason, if it passed only for real. If its seeds failed, Replay
	// runs the first of them.
	NotExplored, Replay string
	// Interrupted says that it was stopped before its seeds had run.
	Interrupted bool
}

// appendTo makes one write, since several test binaries share the file.
func appendTo[T Result | News](path string, record T) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(record), file.Close())
}

// ReadResults returns what the tests have appended to a file.
func ReadResults(path string) (results []Result, err error) {
	text, err := os.ReadFile(path)
	for decoder := json.NewDecoder(bytes.NewReader(text)); err == nil; {
		var r Result
		err = decoder.Decode(&r)
		if err == nil {
			results = append(results, r)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return results, err
}
