package detsim

import (
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/race"
)

// Task is a function started by [Env.Go]. As a [Waitable] it is ready once the
// function has ended.
type Task struct {
	sim *kernel.Task

	done     chan struct{}
	watchers watchers
}

// Go runs f concurrently, like the go statement. Reports use the name. In a
// simulation the task ends with its host, and a panic in it fails the run.
func (e Env) Go(name string, f func()) *Task {
	if e.boot != nil {
		return &Task{sim: e.boot.Proc.Go(name, f)}
	}
	t := &Task{done: make(chan struct{})}
	go func() {
		defer t.watchers.notify()
		defer close(t.done)
		f()
	}()
	return t
}

// Wait returns when the task has ended.
func (t *Task) Wait() {
	if t.sim == nil {
		<-t.done
		return
	}
	for !t.sim.Done() {
		t.sim.Proc().Kernel.Wait(t.sim.Joiners(), "a task to end")
	}
	race.Acquire(t.sim)
}

func (t *Task) ready() bool {
	if t.sim != nil {
		if t.sim.Done() {
			race.Acquire(t.sim)
		}
		return t.sim.Done()
	}
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (t *Task) join(k *kernel.Kernel) { k.Join(t.sim.Joiners()) }

func (t *Task) watch(wake chan<- struct{}) func() { return t.watchers.add(wake) }
