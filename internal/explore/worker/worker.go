package worker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/monitor"
	"github.com/dst/dst/internal/explore/process"
)

const (
	// exitGrace is how long a worker has to run its clean-ups, or print its stacks.
	exitGrace = 2 * time.Second
	// pulseLooks is how often the pulse is read in one Program.Timeout. Looks are counted, and not
	// time, in case the machine is suspended meanwhile.
	pulseLooks = 20
)

// Worker is the parent's end of a worker process.
type Worker struct {
	cmd        *exec.Cmd
	program    *Program
	assignment Assignment
	requests   io.WriteCloser
	messages   chan Message // closed when the process has ended
	supervisor monitor.Supervisor
	timeout    time.Duration // of one run, as a process.Stopwatch counts
	unfollow   func()
	output     transcript
	cpu        time.Duration // that its replies have reported

	// Progress is called with each line that the worker sends about a long shrinking.
	Progress func(line string)
	// Interim is its latest account of the failure that it was asked to explain.
	Interim *report.Example
}

var errOutOfTurn = errors.New("a worker process spoke out of turn")

// Death is the error of a worker that crashed or hung.
type Death struct {
	Hung bool
	// Seed is the one that it was running, if InRun.
	Seed  uint64
	InRun bool
	// Status is how it ended, Reason its own word on why, and Output what it printed.
	Status, Reason, Output string
	// CPU is the processor time that it used after its last batch.
	CPU time.Duration
}

func (d *Death) Error() string { return "a worker process ended (" + d.Status + "):\n" + d.Output }

func (p *Program) launch(a Assignment) (_ *Worker, err error) {
	w := &Worker{program: p, assignment: a, timeout: p.Timeout, unfollow: func() {}, Progress: func(string) {}, messages: make(chan Message)}
	if w.supervisor, err = monitor.NewSupervisor(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			w.supervisor.Close()
		}
	}()
	a.Pulse = w.supervisor.Path()
	if w.cmd, err = p.command(a); err != nil {
		return nil, err
	}
	if w.requests, err = w.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	// Separate pipes, since the runtime writes to stderr without a lock.
	out, diagnostics := &lines{each: w.readLine}, &lines{each: w.output.add}
	w.cmd.Stdout, w.cmd.Stderr, w.cmd.WaitDelay = out, diagnostics, exitGrace
	if err := w.cmd.Start(); err != nil {
		return nil, err
	}
	if p.Follow != nil {
		w.unfollow = p.Follow(a.Pulse)
	}
	go func() {
		defer close(w.messages)
		_ = w.cmd.Wait() // ProcessState says as much
		out.flush()
		diagnostics.flush()
	}()
	return w, nil
}

// Ask returns the answer to a request. After an error, which is a [*Death]
// unless ctx has ended, the worker can only be closed.
func (w *Worker) Ask(ctx context.Context, request Request) (*Reply, error) {
	data, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	w.output.reset()
	before := w.supervisor.Latest()
	_, _ = w.requests.Write(data) // if it is dead, receive says how
	m, err := w.receive(ctx)
	if death, ok := errors.AsType[*Death](err); ok {
		last := w.supervisor.Latest()
		death.Seed, death.InRun = last.Seed, last.Count != before.Count
	}
	if err == nil && m.Reply == nil {
		err = errOutOfTurn
	} else if err == nil {
		w.cpu += m.Reply.CPU
	}
	return m.Reply, err
}

func (w *Worker) receive(ctx context.Context) (Message, error) {
	var looks <-chan time.Time
	look := max(w.timeout/pulseLooks, time.Millisecond)
	if w.timeout > 0 {
		looks = time.Tick(look)
	}
	var last monitor.Beat
	stopwatch := process.NewStopwatch(w.cmd.Process.Pid)
	for still := time.Duration(0); still <= w.timeout; {
		select {
		case m, ok := <-w.messages:
			if m.Interim != nil {
				w.Interim, still = m.Interim, 0
				continue
			}
			if m.Progress != "" {
				w.Progress(m.Progress)
				continue
			}
			if ok {
				return m, nil
			}
			if err := ctx.Err(); err != nil {
				return m, err
			}
			return m, w.death(false)
		case <-ctx.Done():
			w.end(0)
			return Message{}, ctx.Err()
		case <-looks:
		}
		if now := w.supervisor.Latest(); now != last || w.program.Timed != nil && !w.program.Timed(now.Seed) {
			last, still = now, 0
		} else {
			still += stopwatch.Lap(look)
		}
	}
	_ = w.cmd.Process.Signal(syscall.SIGQUIT) // for the stacks; Windows has no such signal
	w.end(exitGrace)
	return Message{}, w.death(true)
}

func (w *Worker) death(hung bool) *Death {
	state := w.cmd.ProcessState
	d := &Death{Hung: hung, Status: state.String(), CPU: max(0, state.UserTime()+state.SystemTime()-w.cpu)}
	d.Reason, d.Output = w.output.text()
	if hung {
		d.Status = "no progress for " + w.timeout.String()
	}
	return d
}

// end waits for the process to exit, and kills it after grace.
func (w *Worker) end(grace time.Duration) {
	defer time.AfterFunc(grace, func() { monitor.KillGroup(w.cmd.Process) }).Stop()
	for range w.messages {
	}
}

// Close ends the worker, and lets it finish its test first.
func (w *Worker) Close() {
	w.unfollow()
	_ = w.requests.Close()
	w.end(exitGrace)
	w.supervisor.Close()
}
