package sweep

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// stdin and stdout are taken before a test can replace them.
var stdin, stdout = os.Stdin, os.Stdout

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
	// A test binary that this one starts is not a worker.
	return a, os.Unsetenv(assignmentVariable)
})

// Introduce tells the parent of a simulation.
func Introduce(h Hello) error { return send(message{Hello: &h}) }

func send(m message) error {
	data, err := json.Marshal(m)
	if err == nil {
		_, err = fmt.Fprintf(stdout, "%s%s\n", mark, data)
	}
	return err
}

// Serve answers requests until the parent has no more.
func (a *Assignment) Serve(h Hello, answer func(Request, *Pulse) (*Reply, error)) error {
	file, err := os.OpenFile(a.Pulse, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := Introduce(h); err != nil {
		return err
	}
	requests := make(chan Request)
	go readRequests(requests, a.Pulse)
	pulse := &Pulse{file: file}
	for request := range requests {
		reply, err := answer(request, pulse)
		if err == nil {
			err = send(message{Reply: reply})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readRequests also ends a worker whose parent was killed while it hung.
func readRequests(requests chan<- Request, pulse string) {
	defer close(requests)
	for decoder := json.NewDecoder(stdin); ; {
		var r Request
		if decoder.Decode(&r) != nil {
			_ = os.Remove(pulse)
			time.AfterFunc(2*exitGrace, func() { os.Exit(1) })
			return
		}
		requests <- r
	}
}

// Pulse tells the parent which seed is running, without waking it.
type Pulse struct {
	file  *os.File
	beats atomic.Uint64
}

// beat is what the pulse's file holds.
type beat struct{ count, seed uint64 }

// Beat notes that a run of seed begins. A write that fails makes the worker
// look hung, which is reported.
func (p *Pulse) Beat(seed uint64) {
	var b [16]byte
	binary.LittleEndian.PutUint64(b[:], p.beats.Add(1))
	binary.LittleEndian.PutUint64(b[8:], seed)
	_, _ = p.file.WriteAt(b[:], 0)
}

func readBeat(file *os.File) beat {
	var b [16]byte
	_, _ = file.ReadAt(b[:], 0) // empty before the first beat
	return beat{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:])}
}
