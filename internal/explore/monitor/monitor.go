// Package monitor names the seed that was running when a test binary died, and
// prints the failures that it had found. Nothing inside the process can: a fatal
// error of the runtime, os.Exit and SIGKILL run no deferred call.
//
// Every run notes its seed through a [Watch], and a [Supervisor] in another process reads
// those notes. A worker's supervisor is in its parent. The parent of a test binary is the
// go command, so that binary's supervisor is in a process of its own, the monitor.
//
// The monitor is a second copy of the test binary, which stops in this package's
// init. It reads a [Note] about each simulation from a pipe, and when the pipe
// closes it looks up the seeds in the pulse file. The test's side starts no
// goroutine. This package imports little, so that its init comes before most others.
package monitor

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"syscall"
	"time"
)

// pulseVariable holds the path of the pulse file, and makes a process the monitor.
const pulseVariable = "DETSIM_MONITOR"

func init() {
	if path := os.Getenv(pulseVariable); path != "" {
		go followGoTest(os.Getenv(goTestVariable), os.Getppid())
		serve(path, journalled(os.Stdin), os.Stderr)
		syscall.Exit(0) // under -race, os.Exit would keep go test waiting for a second
	}
}

// Note is what the monitor knows of a simulation.
type Note struct {
	// Test is the test's name, and Top that of its top-level test.
	Test, Top string
	// Replay is a command that lacks only the seed at its end. If File, the saved
	// failure that is being replayed, is set, it lacks nothing.
	Replay, File string
	// Shrinking says that the runs are other forms of the failure of Seed, which is then
	// the seed to name.
	Shrinking bool
	Seed      uint64
	// Deadline, if not zero, is when go test's timeout falls.
	Deadline time.Time
	// Over says that the simulation has handed its failures to package testing,
	// which holds them until the top-level test ends.
	Over bool
}

// message is about the simulation ID. One of its other fields is set.
type message struct {
	ID    uint64
	Note  *Note  `json:",omitempty"`
	Found *found `json:",omitempty"`
	// Follow and Unfollow name the pulse file of one of its workers.
	Follow, Unfollow string `json:",omitempty"`
	Forget           bool   `json:",omitempty"`
}

// found is the latest text about one cause of failure.
type found struct{ Cause, Text string }

type simulation struct {
	Note
	id      uint64
	found   []found
	workers map[string]Supervisor // by the paths of their pulses
	running []uint64              // seeds
}

func serve(path string, in io.Reader, out io.Writer) {
	binary := supervise(path)
	// The pulse is removed at once, in case this process is killed too. Windows refuses that.
	if os.Remove(path) != nil {
		defer binary.Close()
	}
	simulations := readMessages(in)
	for _, s := range simulations {
		s.running = binary.running(s.id)
		for _, worker := range s.workers {
			s.running = append(s.running, worker.running(workerID)...)
		}
	}
	_, _ = io.WriteString(out, lastReport(simulations, time.Now()))
}

// readMessages returns, oldest first, the simulations that are not forgotten by the end of in.
func readMessages(in io.Reader) (simulations []*simulation) {
	for decoder := json.NewDecoder(in); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return simulations
		}
		i := slices.IndexFunc(simulations, func(s *simulation) bool { return s.id == m.ID })
		if i < 0 {
			i = len(simulations)
			simulations = append(simulations, &simulation{id: m.ID, workers: map[string]Supervisor{}})
		}
		simulations[i].apply(m)
		if m.Forget {
			simulations = slices.Delete(simulations, i, i+1)
		}
	}
}

func (s *simulation) apply(m message) {
	switch {
	case m.Note != nil:
		s.Note = *m.Note
	case m.Found != nil:
		if i := slices.IndexFunc(s.found, func(f found) bool { return f.Cause == m.Found.Cause }); i >= 0 {
			s.found[i] = *m.Found
		} else {
			s.found = append(s.found, *m.Found)
		}
	case m.Follow != "":
		s.workers[m.Follow] = supervise(m.Follow)
	case m.Unfollow != "":
		s.workers[m.Unfollow].Close()
		delete(s.workers, m.Unfollow)
	}
}
