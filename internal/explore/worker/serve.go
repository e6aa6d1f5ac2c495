package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/monitor"
)

// stdin is taken before a test can replace it.
var stdin = os.Stdin

// Assigned returns this process's assignment, or nil if it is not a worker.
var Assigned = sync.OnceValues(func() (*Assignment, error) {
	text := os.Getenv(assignmentVariable)
	if text == "" {
		return nil, nil
	}
	a := new(Assignment)
	if json.Unmarshal([]byte(text), a) != nil || a.Version != protocolVersion {
		return nil, errors.New(`the detsim command does not match the library; use "go tool detsim", and do not set ` + assignmentVariable)
	}
	var err error
	a.Watch, err = monitor.ForParent(a.Pulse)
	// A test binary that this one starts is not a worker.
	return a, errors.Join(err, os.Unsetenv(assignmentVariable))
})

// IsWorker reports whether this process has an assignment.
func IsWorker() bool {
	a, _ := Assigned()
	return a != nil
}

// Send writes a message to the parent.
func Send(m Message) error {
	data, err := json.Marshal(m)
	if err == nil {
		_, err = fmt.Fprintf(testbin.Stdout, "%s%s\n", mark, data)
	}
	return err
}

// Serve answers requests until the parent has no more, and returns how it wants
// the test to end.
func (a *Assignment) Serve(h Hello, answer func(Request) (*Reply, error)) (end Finish, err error) {
	if err := Send(Message{Hello: &h}); err != nil {
		return end, err
	}
	requests := make(chan Request)
	go readRequests(requests, a.Pulse)
	for request := range requests {
		if request.Finish != nil {
			return *request.Finish, nil
		}
		reply, err := answer(request)
		if err != nil {
			return end, err
		}
		a.Watch.Rest()
		if err := Send(Message{Reply: reply}); err != nil {
			return end, err
		}
	}
	return end, nil
}

// readRequests reads on a goroutine of its own, so that it can end this process if the
// parent is killed while a run hangs.
func readRequests(requests chan<- Request, pulsePath string) {
	defer close(requests)
	for decoder := json.NewDecoder(stdin); ; {
		var r Request
		if decoder.Decode(&r) != nil {
			_ = os.Remove(pulsePath)
			time.AfterFunc(orphanGrace, endIfOrphaned)
			time.AfterFunc(2*exitGrace, func() { os.Exit(1) }) // Windows does not tell an orphan
			return
		}
		requests <- r
		if r.Finish != nil {
			return
		}
	}
}

// orphanGrace is how long a worker has for its clean-ups once its parent is gone.
const orphanGrace = 500 * time.Millisecond

var firstParent = os.Getppid()

func endIfOrphaned() {
	if self, err := os.FindProcess(os.Getpid()); err == nil && os.Getppid() != firstParent {
		monitor.KillGroup(self)
	}
}
